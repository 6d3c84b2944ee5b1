sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" sum="{sum($rows/paid)}">
    <Row g:each="$rows" id="{id}"><Due>{price - (paid, 0)[1]}</Due></Row>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
