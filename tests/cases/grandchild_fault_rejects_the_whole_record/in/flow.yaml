sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: id}
  parts: {file: parts.csv, parent: lines, key: [id, no]}
template: |
  <Orders xmlns:g="urn:xmlgate" parts="{count($parts)}">
    <Order g:each="$orders" id="{id}">
      <Line g:each="$lines" no="{no}"><N g:each="$parts" of="{id}/{no}">{n}</N></Line>
    </Order>
  </Orders>
rules: rules.yaml
output: {valid: valid.xml, rejects: "{$source}.rejects.csv"}
