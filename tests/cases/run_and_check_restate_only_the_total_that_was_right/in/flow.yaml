sources: {rows: rows.csv}
params: {eur: 6, usd: 907}
template: |
  <B xmlns:g="urn:xmlgate"><Total cur="EUR">{$eur}</Total><Total cur="USD">{$usd}</Total><R g:each="$rows" id="{id}" cur="{cur}" n="{n}"/></B>
