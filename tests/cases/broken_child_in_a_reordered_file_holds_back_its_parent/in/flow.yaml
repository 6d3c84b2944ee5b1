sources:
  orders: [mon.csv, tue.csv]
  lines: {file: lines, parent: orders, key: order}
template: |
  <Orders xmlns:g="urn:xmlgate"><Order g:each="$orders" id="{order}"><Line g:each="$lines">{item}</Line></Order></Orders>
output: {valid: orders.xml, rejects: "{$source}.rejects.csv"}
