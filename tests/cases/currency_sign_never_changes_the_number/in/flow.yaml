sources:
  s: {file: a.csv, columns: {amt: decimal}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" amt="{amt}"/></R>
output: {valid: "-"}
