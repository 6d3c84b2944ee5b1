sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}" boss="{boss}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
