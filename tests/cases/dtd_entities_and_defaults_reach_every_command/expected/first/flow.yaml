sources:
  item: item.csv
template: template.xml
rules: rules.yaml
output:
  valid: out/list.xml
  rejects: out/{$source}.rejects.csv
