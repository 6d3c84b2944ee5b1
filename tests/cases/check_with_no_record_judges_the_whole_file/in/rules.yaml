rules:
  - {id: small, field: Row/N, range: {max: 9}}
