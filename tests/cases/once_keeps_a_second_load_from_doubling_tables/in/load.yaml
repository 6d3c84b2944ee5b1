input: xml
now: 2027-03-01T09:30:00Z
tables:
  orders: {record: /Batch/Order, fields: {id: "@id"}, valid: {db: "sqlite:shop.db", table: orders}, skipped: skipped.csv}
  lines: {record: /Batch/Order/Line, fields: {order: ../@id, sku: "@sku"}, valid: {db: "sqlite:shop.db", table: lines}}
output: {once: {key: id, journal: loaded.db}}
