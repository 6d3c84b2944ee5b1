sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}" rounded="{round(10 div n, 2)}">{10 div n}</Row>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
