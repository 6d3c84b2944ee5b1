sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}">
      <Credit g:if="n >= 0">{n}</Credit>
      <Debit g:if="n &lt; 0">{abs(n)}</Debit>
      <Flagged g:if="flag"/>
    </Row>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
