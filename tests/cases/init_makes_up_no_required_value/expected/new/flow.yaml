params:
  Header_Sender: ""  # TODO string, at most 35 characters
sources:
  orders: ../orders.csv
template: template.xml
xsd: ../batch.xsd
rules: rules.yaml
output:
  valid: out/Batch.xml
  rejects: out/{$source}.rejects.csv
