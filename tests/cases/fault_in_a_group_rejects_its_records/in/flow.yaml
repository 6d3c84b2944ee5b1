sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" count="{count($rows)}" part="{$part}">
    <Group g:each="$rows" g:group-by="group" no="{position()}" name="{group}" sum="{sum($rows/n)}">
      <Row g:each="$rows" g:record="true" id="{id}"><N>{n}</N></Row>
    </Group>
  </Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
