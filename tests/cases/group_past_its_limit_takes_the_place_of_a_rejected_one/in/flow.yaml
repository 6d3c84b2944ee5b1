sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Group g:each="$rows" g:group-by="group" no="{group}"><Row g:each="$rows" g:record="true">{id}</Row></Group>
  </Rows>
xsd: schema.xsd
output: {valid: valid.xml}
