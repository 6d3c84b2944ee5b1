rules:
  - {id: once, field: ., unique: true}
