sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" limit="9">
    <Group g:each="$rows" g:group-by="group" currency="{group}">
      <Row g:each="$rows" g:record="true" id="{id}" currency="{currency}">{n}</Row>
    </Group>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
