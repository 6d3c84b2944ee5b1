sources:
  drawing: drawing.csv
  group:
    file: group.csv
    parent: drawing
    key: drawing_key
  circle:
    file: circle.csv
    parent: drawing
    key: drawing_key
template: template.xml
xsd: ../draw.xsd
rules: rules.yaml
output:
  valid: out/drawing-{position()}.xml
  rejects: out/{$source}.rejects.csv
