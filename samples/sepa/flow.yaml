# A SEPA credit transfer with a batch for each debtor and date. A bad payment is rejected alone, and is in no total.
# The journal keeps what has gone out: fix payments.csv and run again, and the next file has only the rest.
# The XSD here is a reduced one; give the official one with --xsd.
params: {message: MSG-2027-001, sender: Eastmere Holding}
sources:
  payments:
    file: payments.csv
    columns:
      amount: {type: decimal, decimal: ",", thousands: "."}
      date: {type: date, format: "%d.%m.%Y"}
  debtors: {file: debtors.csv, lookup: payments, key: {code: debtor}}
template: template.xml
xsd: ../../schemas/pain.001.001.09.reduced.xsd
rules: ../../rules/sepa.yaml
max-rejects: 2
output:
  valid: out/pain.001-{$run}-{$part}.xml
  rejects: out/{$source}.rejects.csv
  split: 1000
  once: {key: id, journal: sent.db}
