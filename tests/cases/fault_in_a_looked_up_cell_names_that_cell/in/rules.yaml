rules:
  - {id: short, field: Name, length: {max: 3}}
