sources: {rows: rows.csv}
template: |
  <Row xmlns:g="urn:xmlgate" g:each="$rows" id="{id}"><N>{n}</N></Row>
output: {valid: "docs/{id}/row.xml", rejects: rejects.csv}
