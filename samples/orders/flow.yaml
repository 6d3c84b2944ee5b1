# Orders, their lines and a country table become one batch. Three orders and a stray line are rejected.
params: {batch: B1}
sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: order_id}
  countries: {file: countries.csv, lookup: orders, key: {code: country}}
template: template.xml
xsd: ../../schemas/orders.xsd
rules: ../../rules/orders.yaml
max-rejects: 5
output:
  valid: out/orders.xml
  rejects: out/{$source}.rejects.csv
