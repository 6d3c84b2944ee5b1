sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}"><N g:empty="omit">{n}</N></Row>
  </Rows>
xsd: schema.xsd
output: {valid: valid.xml, rejects: rejects.csv}
