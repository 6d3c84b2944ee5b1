# What schemas/statement.xsd cannot say.
record: /Statements/Statement/Entry
key: "@ref"
rules:
  - {id: unique-reference, field: "@ref", unique: true}
  - {id: account, context: /Statements/Statement, field: Account, checksum: iban}
  # It runs on each statement, and a failure rejects that statement's entries.
  - id: balance
    context: /Statements/Statement
    field: Closing
    equals: "Opening + sum(Entry[Side = 'CREDIT']/Amount) - sum(Entry[Side = 'DEBIT']/Amount)"
