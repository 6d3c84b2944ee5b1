sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows[n != 0]" id="{id}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
