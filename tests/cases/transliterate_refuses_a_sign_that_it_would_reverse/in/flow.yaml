sources: {s: a.csv}
template: <R xmlns:g="urn:xmlgate"><r g:each="$s">{transliterate(text, 'ascii')}</r></R>
output: {valid: "-"}
