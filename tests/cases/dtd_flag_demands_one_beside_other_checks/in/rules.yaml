rules:
  - {field: n, type: integer}
