# Loads an archive of statements into three tables. Join them by entries._parent = statements._id, and
# texts._parent = entries._id. The XSD gives the columns their types.
# One file of the archive is cut short. It is reported, and max-rejects lets the others be loaded.
input: statements.zip
xsd: ../../schemas/statement.xsd
rules: ../../rules/statement.yaml
max-rejects: 20%
# A day without bookings has a statement with no entries.
allow-empty: true
links: true
tables:
  statements:
    record: Statement
    fields: {number: "@id", account: Account, currency: Account/@currency, opening: Opening, closing: Closing}
    valid: {db: "sqlite:out/bank.db", table: statements}
  entries:
    record: Entry
    fields:
      reference: "@ref"
      booked: Booked
      amount: if (Side = 'DEBIT') then -Amount else Amount
      party: Party
    valid: {db: "sqlite:out/bank.db", table: entries}
    rejects: out/entries.rejects.csv
  texts:
    record: Text
    fields: {text: .}
    valid: {db: "sqlite:out/bank.db", table: texts}
output:
  # A second run loads only the entries that the first did not.
  once: {key: [../Account, "@ref"], journal: out/loaded.db}
