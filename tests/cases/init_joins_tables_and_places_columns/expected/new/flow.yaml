params:
  Header_Sender: ""  # TODO string, at most 35 characters
sources:
  lines:
    file: ../lines.csv
    parent: orders
    key: {Order_ID: id}
  orders: ../orders.csv
  customers:
    file: ../customers.csv
    lookup: orders
    key: customer_no
template: template.xml
xsd: ../batch.xsd
rules: rules.yaml
output:
  valid: out/Batch.xml
  rejects: out/{$source}.rejects.csv
