sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: id}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$orders" id="{id}"><N g:each="$lines">{n}</N></Row>
  </Rows>
xsd: schema.xsd
output: {valid: valid.xml, rejects: "{$source}.rejects.csv"}
