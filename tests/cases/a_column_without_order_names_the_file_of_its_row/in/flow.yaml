sources:
  rows: rows-1.csv
template: template.xml
valid: out.xml
