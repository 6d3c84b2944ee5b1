record: /Rows/Group/Row
rules:
  - {id: sum, context: Group, field: "@sum", equals: sum(Row)}
