rules:
  - {id: currency, field: "@currency", equals: ../@currency}
  - {id: limit, assert: ". <= /Rows/@limit"}
