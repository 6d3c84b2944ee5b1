sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" batch="{$batch}" at="{current-dateTime()}">
    <Row g:each="$rows" id="{id}"><N>{n * $rate}</N></Row>
  </Rows>
rules: rules.yaml
params: {batch: 007, rate: 1.10, most: 1}
output: {valid: "{$batch}.xml", rejects: "{$batch}.rejects.csv"}
