sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Count>{$count}</Count>
    <Row g:each="$rows" id="{id}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
params: {count: 2}
max-rejects: 1
output: {valid: valid.xml, rejects: rejects.csv}
