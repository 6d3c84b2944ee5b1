sources: {p: p.csv}
template: |
  <Ps xmlns:g="urn:xmlgate" total="{sum($p/amount)}"><P g:each="$p" id="{id}">{amount}</P></Ps>
rules: r.yaml
now: 2027-03-01T09:30:00Z
output: {valid: v.xml, rejects: rej.csv, append: true}
