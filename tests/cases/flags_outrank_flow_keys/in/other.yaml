rules:
  - {id: other, field: N, range: {max: 99}}
