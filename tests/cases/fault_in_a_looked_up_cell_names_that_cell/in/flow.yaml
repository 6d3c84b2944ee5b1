sources:
  rows: rows.csv
  codes: {file: codes.csv, lookup: rows, key: code}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}"><Name>{$codes/name}</Name></Row>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: "{$source}.rejects.csv"}
