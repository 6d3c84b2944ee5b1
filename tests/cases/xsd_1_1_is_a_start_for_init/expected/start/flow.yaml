sources:
  Payment: Payment.csv
  Payment2: Payment2.csv
template: template.xml
xsd: ../batch.xsd
rules: rules.yaml
output:
  valid: out/Batch.xml
  rejects: out/{$source}.rejects.csv
