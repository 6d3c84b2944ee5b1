sources: {s: a.csv}
template: <R xmlns:g="urn:xmlgate"><r g:each="$s">{id}<g:include href="and.xml"/>follow</r></R>
output: {valid: "-"}
