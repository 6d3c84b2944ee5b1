sources: {orders: orders.csv}
template: |
  <Orders xmlns:g="urn:xmlgate">
    <Order g:each="$orders" id="{id}"><Quantity>{quantity}</Quantity></Order>
  </Orders>
rules: rules.yaml
output: {valid: out/valid.xml, rejects: out/rejects.csv, report: out/report.json}
