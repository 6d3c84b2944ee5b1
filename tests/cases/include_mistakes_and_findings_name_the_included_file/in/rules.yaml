rules:
- {id: code, context: /Rows, field: Code, length: {max: 2}}
