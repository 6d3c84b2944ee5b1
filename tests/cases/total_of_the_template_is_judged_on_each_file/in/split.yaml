sources: {orders: orders.csv}
template: |
  <Batch xmlns:g="urn:xmlgate" sum="{sum($orders/qty)}">
    <Order g:each="$orders" id="{id}" qty="{qty}"/>
  </Batch>
rules: [sum.yaml, limit.yaml]
max-rejects: 1
output: {valid: "part-{$part}.xml", split: 2}
