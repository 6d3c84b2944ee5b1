sources:
  s: {file: good.xml, record: Pay, fields: {id: "@id"}}
template: |
  <R xmlns:g="urn:xmlgate"><r g:each="$s" id="{id}"/></R>
allow-empty: true
output: {valid: "-", write-empty: true}
