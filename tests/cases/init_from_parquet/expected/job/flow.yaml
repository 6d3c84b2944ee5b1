sources:
  pay: ../pay.parquet
template: template.xml
rules: rules.yaml
output:
  valid: out/pay.xml
  rejects: out/{$source}.rejects.csv
