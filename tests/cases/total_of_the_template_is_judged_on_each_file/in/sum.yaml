rules:
  - {id: sum, context: /Batch, field: "@sum", equals: "sum(Order/@qty)"}
