rules:
  - {id: short, field: ., length: {max: 3}}
