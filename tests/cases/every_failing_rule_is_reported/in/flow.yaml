sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}"><Code>{code}</Code><Day>{day}</Day><Card>{card}</Card><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
