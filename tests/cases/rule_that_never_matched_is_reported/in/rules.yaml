rules:
  - {id: small, field: M, range: {max: 9}}
