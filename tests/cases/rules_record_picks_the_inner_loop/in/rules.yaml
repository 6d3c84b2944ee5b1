record: /Rows/Group/Row
rules:
  - {id: small, field: N, range: {max: 9}}
