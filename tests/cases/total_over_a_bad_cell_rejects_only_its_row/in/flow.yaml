sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" sum="{sum($rows/n)}" most="{max($rows/n)}">
    <Row g:each="$rows" id="{id}"/>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
