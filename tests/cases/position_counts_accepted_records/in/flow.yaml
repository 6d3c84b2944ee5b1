sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" no="{position()}" of="{last()}" id="{id}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: "part-{$part}.xml", split: 2}
