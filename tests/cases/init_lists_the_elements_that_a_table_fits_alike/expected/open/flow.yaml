sources:
  firms: ../firms.csv
template: template.xml
xsd: ../audit.xsd
rules: rules.yaml
output:
  valid: out/AuditFile.xml
  rejects: out/{$source}.rejects.csv
