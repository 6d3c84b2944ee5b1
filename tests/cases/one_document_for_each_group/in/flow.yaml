sources: {rows: rows.csv}
template: |
  <Group xmlns:g="urn:xmlgate" g:each="$rows" g:group-by="group" count="{count($rows)}">
    <Row g:each="$rows" g:record="true" id="{id}"><N>{n}</N></Row>
  </Group>
rules: rules.yaml
output: {valid: "{group}-{$part}.xml", split: 2}
