rules:
- {id: total, context: /Report, field: Total, equals: sum(Sales/Sale)}
