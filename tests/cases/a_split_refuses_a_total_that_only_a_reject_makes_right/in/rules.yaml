record: /B/G/R
rules:
  - {id: small, field: "@n", range: {max: 100}}
  - {id: total, context: /B/G, field: "@total", equals: sum(R/@n)}
