sources: {rows: rows.csv}
template: |
  <Payments xmlns:g="urn:xmlgate"><Payment g:each="$rows" id="{id}"/></Payments>
output: {valid: pay.xml, append: true}
