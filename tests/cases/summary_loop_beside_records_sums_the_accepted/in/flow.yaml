sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Tax g:each="$rows" g:group-by="rate" rate="{rate}" base="{sum($rows/n)}"/>
    <Row g:each="$rows" g:record="true" id="{id}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
