sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" count="{count($rows)}">
    <Row g:each="$rows" id="{id}"><N>{n}</N></Row>
  </Rows>
output: {valid: valid.xml, encoding: ISO-8859-1}
