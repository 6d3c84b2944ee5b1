# A Peppol BIS 3 invoice with its PDF attached, from a folder that gets a file of invoice lines each day.
# The PDF of 2026-0203 is missing, so that invoice is rejected.
# The schema and the rules here are small ones. Name the official ones with --xsd and --rules.
params:
  currency: EUR
sources:
  lines:
    file: days/*.csv
    columns:
      amount: {value: "round(quantity * price, 2, 'half-away-from-zero')"}
      # 6 and 6.0 are one rate.
      rate: {value: vat_percent, type: decimal}
  buyers: {file: buyers.csv, lookup: lines, key: buyer}
  seller: seller.csv
template: template.xml
xsd: ../../schemas/ubl-invoice/invoice.xsd
rules: ../../rules/ubl-invoice.sch
max-rejects: 1
output:
  valid: out/{invoice}.xml
  rejects: out/{$source}.rejects.csv
