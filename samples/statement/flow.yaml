# A row for each entry. The second statement lacks an entry, so it does not balance and all of it is rejected.
input: statements.xml
xsd: ../../schemas/statement.xsd
rules: ../../rules/statement.yaml
fields:
  statement: ../@id
  account: ../Account
  reference: "@ref"
  booked: Booked
  amount: if (Side = 'DEBIT') then -Amount else Amount
  currency: ../Account/@currency
  party: Party
  text: string-join(Text, ' ')
output:
  valid: out/entries.csv
  rejects: out/entries.rejects.csv
