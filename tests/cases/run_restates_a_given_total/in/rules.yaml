rules:
  - {id: small, field: N, range: {max: 9}}
  - {id: count, context: /Rows, field: Count, equals: count(Row), restate: true}
