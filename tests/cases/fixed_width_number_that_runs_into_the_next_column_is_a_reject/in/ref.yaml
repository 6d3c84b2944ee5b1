sources:
  s: {file: a.txt, widths: {id: 4, name: 10, amt: 8, ref: 10}, columns: {amt: decimal}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" name="{name}" amt="{amt}" ref="{ref}"/></R>
output: {valid: "-"}
