sources:
  staff: ../staff.csv
template: template.xml
xsd: ../employee.xsd
rules: rules.yaml
output:
  valid: out/employee-{position()}.xml
  rejects: out/{$source}.rejects.csv
