sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" batch="{$batch}">
    <Row g:each="$rows" id="{id}"/>
  </Rows>
rules: rules.yaml
params: {batch: too-long}
max-rejects: 100%
output: {valid: valid.xml, rejects: rejects.csv}
