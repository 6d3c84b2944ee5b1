sources: {rows: rows.csv}
template: |
  <Payment xmlns:g="urn:xmlgate" g:each="$rows" id="{id}" run="{$run}"/>
output: {valid: "out/{id}.xml", once: {key: id, journal: sent.db}}
