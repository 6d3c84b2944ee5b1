rules:
  - {id: small, field: Line/N, range: {max: 9}}
