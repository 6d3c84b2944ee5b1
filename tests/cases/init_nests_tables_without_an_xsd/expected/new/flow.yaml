sources:
  lines:
    file: ../lines.csv
    parent: orders
    key: {Order_ID: id}
  orders:
    file: ../orders.csv
    parent: customers
    key: customer_no
  customers: ../customers.csv
template: template.xml
rules: rules.yaml
output:
  valid: out/customers.xml
  rejects: out/{$source}.rejects.csv
