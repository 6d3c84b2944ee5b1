sources:
  items: ../items.csv
template: template.xml
xsd: schema.xsd
rules: rules.yaml
output:
  valid: out/shop.xml
  rejects: out/{$source}.rejects.csv
