sources: {ports: ports.csv, rows: rows.csv}
template: |
  <Ports xmlns:g="urn:xmlgate">
    <Port g:each="$ports" id="{id}"><N g:each="$rows">{n}</N></Port>
  </Ports>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
