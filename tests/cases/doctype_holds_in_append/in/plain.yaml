sources: {rows: plain.csv}
template: <shop xmlns:g="urn:xmlgate"><item g:each="$rows" id="{id}" unit="{unit}"/></shop>
max-rejects: 1
output: {append: true}
