sources: {rows: rows.csv}
template: |
  <Payments xmlns:g="urn:xmlgate"><Payment g:each="$rows" id="{id}"/></Payments>
valid: {db: "sqlite:pay.db", table: payments}
