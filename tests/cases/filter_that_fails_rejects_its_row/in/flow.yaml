sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows[n > 1]" id="{id}"/>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
