input: in
xsd: s.xsd
record: Entry
allow-empty: true
max-rejects: 2
tables:
  statements: {record: Statement, fields: {opening: "@opening"}, rejects: statements.rejects.csv}
  entries: {record: Entry, fields: {amount: .}}
