sources: {rows: rows.csv}
template: <Payment xmlns:g="urn:xmlgate" g:each="$rows" id="{id}"/>
