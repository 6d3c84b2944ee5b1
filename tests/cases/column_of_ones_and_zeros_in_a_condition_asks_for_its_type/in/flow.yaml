sources: {rows: rows.csv}
template: '<Rows xmlns:g="urn:xmlgate"><Row g:each="$rows" g:if="pay">{id}</Row></Rows>'
output: {valid: valid.xml}
