sources:
  staff: ../staff.csv
template: template.xml
xsd: ../return.xsd
rules: rules.yaml
output:
  valid: out/Return.xml
  rejects: out/{$source}.rejects.csv
