sources:
  s: {file: b.zip, widths: {id: 1, amt: 4}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" amt="{amt}"/></R>
output: {valid: "-"}
