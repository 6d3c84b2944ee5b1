key: "@id"
rules:
  - {id: qty-limit, field: Quantity, range: {max: 999}}
