rules:
- {id: stated, context: /Payments, field: "@stated", equals: sum(Payment)}
