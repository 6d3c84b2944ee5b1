sources: {s: s.csv}
template: <r xmlns:g="urn:xmlgate"><y g:each="$s">{id}</y></r>
output: {append: true, valid: valid.xml}
