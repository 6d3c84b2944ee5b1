rules:
  - {id: small, field: N, range: {max: 9}}
  - {id: boss, field: "@boss", refers-to: /Rows/Row/@id}
