sources:
  s: {file: a.json, record: data, fields: {id: id, net: sum/net, p: p}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" net="{net}" p="{p}"/></R>
output: {valid: "-"}
