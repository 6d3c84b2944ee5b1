sources: {ports: ports.csv, rows: rows.csv}
template: |
  <Port xmlns:g="urn:xmlgate" g:each="$ports" id="{id}">
    <Row g:each="$rows" g:record="true" id="{id}"><N>{n}</N></Row>
  </Port>
rules: rules.yaml
output: {valid: "{id}.xml", rejects: rejects.csv}
