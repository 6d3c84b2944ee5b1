sources: {rows: rows.csv}
template: <r xmlns:g="urn:xmlgate"><v g:each="$rows">{id}</v></r>
