sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}"><N>{n}</N></Row>
  </Rows>
xsd: schema.xsd
output: {valid: valid.xml, rejects: rejects.csv}
