rules:
  - {id: name, context: Group, field: "@name", length: 1}
