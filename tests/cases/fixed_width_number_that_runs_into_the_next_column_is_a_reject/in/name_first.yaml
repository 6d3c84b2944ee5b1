sources:
  s: {file: a.txt, widths: {id: 4, name: 10, amt: 9}, columns: {amt: decimal}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" name="{name}" amt="{amt}"/></R>
output: {valid: "-"}
