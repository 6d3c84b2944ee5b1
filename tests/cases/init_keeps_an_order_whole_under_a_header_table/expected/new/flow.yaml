sources:
  header: ../header.csv
  orders: ../orders.csv
template: template.xml
xsd: ../batch.xsd
rules: rules.yaml
output:
  valid: out/Batch.xml
  rejects: out/{$source}.rejects.csv
