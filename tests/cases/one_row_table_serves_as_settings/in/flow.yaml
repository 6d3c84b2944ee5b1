sources: {rows: rows.csv, settings: settings.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" by="{$settings/name}">
    <Row g:each="$rows" id="{id}">{n * $settings/rate}</Row>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
