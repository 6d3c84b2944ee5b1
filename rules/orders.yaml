# What schemas/orders.xsd cannot say.
record: /OrderBatch/Order
key: "@id"
rules:
  - {id: unique-id, field: "@id", unique: true}
  - id: email
    field: Customer/Email
    regex: '[^@\s]+@[^@\s]+\.[a-z]+'
    message: "{.} is not an e-mail address"
    severity: warning
  - {id: quantity-limit, field: Line/Quantity, range: {max: 999}}
  - {id: total, assert: "Total = sum(Line/(Quantity * Price))"}
  # When rejects are taken out of a file, restate writes these two anew.
  - {id: count, context: /OrderBatch, field: Header/OrderCount, equals: "count(Order)", restate: true}
  - {id: control-sum, context: /OrderBatch, field: Header/ControlSum, equals: "sum(Order/Total)", restate: true}
