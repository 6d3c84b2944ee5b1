rules:
  - {field: N, unique: true}
