sources: {rows: rows.csv}
template: |
  <!DOCTYPE cXML PUBLIC "-//Example//DTD cXML//EN" "https://example.org/cXML.dtd">
  <cXML xmlns:g="urn:xmlgate" g:each="$rows" payloadID="{id}"/>
output: {indent: false}
