rules:
- {id: total, context: /Report, field: Total, range: {min: 1}}
