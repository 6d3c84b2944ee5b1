sources: {rows: rows.csv}
template: '<Rows xmlns:g="urn:xmlgate"><Row g:each="$rows">{id}</Row></Rows>'
output: {valid: valid.xml, split: 2}
