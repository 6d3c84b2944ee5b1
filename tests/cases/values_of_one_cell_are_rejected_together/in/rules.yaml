rules:
  - {id: small, field: ., range: {max: 9}}
