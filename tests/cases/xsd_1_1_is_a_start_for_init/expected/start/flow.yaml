params:
  count: ""  # TODO int, at least -2147483648, at most 2147483647
sources:
  Payment: Payment.csv
  Payment2: Payment2.csv
template: template.xml
xsd: ../batch.xsd
rules: rules.yaml
output:
  valid: out/Batch.xml
  rejects: out/{$source}.rejects.csv
