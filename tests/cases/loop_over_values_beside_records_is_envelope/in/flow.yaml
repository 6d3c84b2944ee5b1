sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Kind g:each="distinct-values($rows/kind)">{.}</Kind>
    <Row g:each="$rows" id="{id}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: "part-{$part}.xml", split: 2}
