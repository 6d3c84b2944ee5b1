sources: {rows: rows.csv}
template: |
  <Row xmlns:g="urn:xmlgate" g:each="$rows" id="{id}"><N>{n}</N></Row>
output: {valid: "{id}.xml"}
