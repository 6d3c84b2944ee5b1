rules:
  - {id: small, field: N, range: {max: 9}}
