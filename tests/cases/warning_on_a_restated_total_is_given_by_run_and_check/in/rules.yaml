record: /Batch/Order
rules:
  - {id: qty, field: "@qty", range: {min: 0}}
  - {id: n, context: /Batch, field: "@n", equals: "count(Order)", restate: true}
  - {id: full, assert: "@id != 'C' or ../@n = 3", severity: warning}
  - {id: early, assert: "@id != 'A'", severity: warning}
