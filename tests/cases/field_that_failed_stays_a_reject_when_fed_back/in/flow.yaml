sources:
  s: {file: a.json, record: data, fields: {id: id, net: net}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}" net="{net}"/></R>
output: {valid: v.xml, rejects: rejects.csv}
