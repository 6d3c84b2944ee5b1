sources: {rows: rows.csv}
template: |
  <Sale xmlns:g="urn:xmlgate" g:each="$rows">{amount}</Sale>
output: {write-empty: true}
