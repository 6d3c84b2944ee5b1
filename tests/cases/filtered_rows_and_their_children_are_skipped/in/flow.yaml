sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: id}
template: |
  <Orders xmlns:g="urn:xmlgate" orders="{count($orders)}" sum="{sum($lines/n)}">
    <Order g:each="$orders" g:if="status != 'VOID'" id="{id}">
      <Line g:each="$lines[n > 0]" no="{position()}">{n}</Line>
    </Order>
  </Orders>
output: {valid: valid.xml, rejects: "{$source}.rejects.csv"}
