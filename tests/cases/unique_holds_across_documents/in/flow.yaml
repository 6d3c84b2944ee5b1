sources: {rows: rows.csv}
template: |
  <Row xmlns:g="urn:xmlgate" g:each="$rows" id="{id}"><N>{n}</N></Row>
rules: rules.yaml
output: {valid: "{id}.xml"}
