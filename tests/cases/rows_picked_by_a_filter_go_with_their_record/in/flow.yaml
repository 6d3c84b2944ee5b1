sources: {orders: orders.csv, lines: lines.csv}
template: |
  <Orders xmlns:g="urn:xmlgate" lines="{count($lines)}">
    <Order g:each="$orders" id="{id}"><N g:each="let $id := id return $lines[id = $id]">{n}</N></Order>
  </Orders>
rules: rules.yaml
output: {valid: valid.xml, rejects: "{$source}.rejects.csv"}
