sources:
  s: {file: good.xml, record: /Pays/Pay, fields: {id: "@id"}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}"/></R>
output: {valid: "-"}
