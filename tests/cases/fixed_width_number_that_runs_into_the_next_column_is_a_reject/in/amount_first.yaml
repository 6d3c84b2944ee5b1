sources:
  s: {file: a.txt, widths: {id: 4, amt: 8, name: 10}, columns: {amt: decimal}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" amt="{amt}" name="{name}"/></R>
output: {valid: "-"}
