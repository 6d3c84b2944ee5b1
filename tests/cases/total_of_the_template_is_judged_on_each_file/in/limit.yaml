rules:
  - {id: limit, context: /Batch, assert: "count(Order) <= 2"}
