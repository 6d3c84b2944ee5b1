sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" count="{count($rows)}">
    <Row g:each="$rows" id="{id}"><N g:each="tokenize(n)" g:record="true">{.}</N></Row>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
