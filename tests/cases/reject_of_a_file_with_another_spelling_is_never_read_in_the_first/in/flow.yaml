sources:
  s: {file: in, columns: {day: date, amt: decimal}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" day="{day}" amt="{amt}"/></R>
output: {valid: v.xml, rejects: rejects.csv}
