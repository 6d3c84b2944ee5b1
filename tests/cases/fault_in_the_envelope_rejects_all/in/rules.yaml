rules:
  - {id: batch, context: /Rows, field: "@batch", length: 2}
