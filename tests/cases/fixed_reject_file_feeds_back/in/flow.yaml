sources:
  rows: {file: rows.csv, encoding: windows-1252}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}"><N>{n}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
