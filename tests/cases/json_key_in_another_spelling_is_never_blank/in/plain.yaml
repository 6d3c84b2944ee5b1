sources:
  s: {file: a.json, record: data}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}"/></R>
output: {valid: "-"}
