rules:
  - {id: one-n, field: N, unique: true}
