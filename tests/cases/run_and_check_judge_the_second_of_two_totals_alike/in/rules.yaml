record: /B/R
rules:
  - {id: small, field: "@n", range: {max: 100}}
  - {id: usd, context: /B, field: "Total[@cur='USD']", equals: "sum(R[@cur='USD']/@n)"}
