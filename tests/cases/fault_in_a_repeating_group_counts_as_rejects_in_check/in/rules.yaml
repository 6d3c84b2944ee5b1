record: Order
rules:
  - {id: code, context: Shop, field: "@code", one-of: [ok]}
