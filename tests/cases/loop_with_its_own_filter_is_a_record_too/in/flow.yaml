sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Sum g:each="$rows[kind = 1]" g:group-by="kind">{sum($rows/n)}</Sum>
    <One g:each="$rows[kind = 1]" g:record="true" id="{id}"><N>{n}</N></One>
    <Two g:each="$rows[kind = 2]" id="{id}"/>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
