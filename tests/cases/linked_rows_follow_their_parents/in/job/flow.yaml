input: in
links: true
max-rejects: 3
tables:
  orders: {record: Order, when: "@status != 'draft'", fields: {no: "@no", buyer: Buyer}, rejects: orders.rejects.csv}
  lines: {record: Line, fields: {sku: "@sku"}, rejects: lines.rejects.csv, skipped: lines.skipped.csv}
  parts: {record: Part}
