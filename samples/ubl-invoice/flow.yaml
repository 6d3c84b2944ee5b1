# One UBL 2.1 invoice for each row of invoices.csv, with its lines, a VAT subtotal for each rate, and rounded totals.
# The schema and the rules here are small ones. Name the official ones with --xsd and --rules.
params:
  seller: Lindwurm Bürobedarf GmbH
  seller_street: Färbergasse 12
  seller_city: Regensburg
  seller_postcode: "93047"
  seller_country: DE
  seller_vat_id: DE123456789
  iban: DE89370400440532013000
sources:
  invoices:
    file: invoices.csv
    columns:
      net: {value: "sum($lines/amount)"}
      # VAT is rounded once for each rate, not for each line.
      vat:
        value: >-
          sum(for $rate in distinct-values($lines/rate)
              return round(sum($lines[rate = $rate]/amount) * $rate div 100, 2, 'half-away-from-zero'))
  lines:
    file: lines.csv
    parent: invoices
    key: invoice
    columns:
      amount: {value: "round(quantity * price, 2, 'half-away-from-zero')"}
      # 7 and 7.0 are one rate.
      rate: {value: "round(vat_percent, 2)"}
      category: {value: "if (vat_percent = 0) then 'Z' else 'S'"}
template: template.xml
xsd: ../../schemas/ubl-invoice/invoice.xsd
rules: ../../rules/ubl-invoice.sch
max-rejects: 50%
output:
  valid: out/{invoice}.xml
  rejects: out/{$source}.rejects.csv
