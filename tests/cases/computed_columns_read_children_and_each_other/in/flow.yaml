sources:
  orders:
    file: orders.csv
    columns:
      gross: {value: "round(net * 1.19, 2)"}
      net: {value: "sum($lines/amount)"}
  lines:
    file: lines.csv
    parent: orders
    key: id
    columns:
      amount: {value: "quantity * price"}
template: |
  <Orders xmlns:g="urn:xmlgate" sum="{sum($orders/gross)}">
    <Order g:each="$orders" id="{id}" net="{net}" gross="{gross}"><Line g:each="$lines">{amount}</Line></Order>
  </Orders>
output: {valid: valid.xml, rejects: "{$source}.rejects.csv"}
