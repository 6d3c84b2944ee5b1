rules: [{id: positive, field: Amount, range: {min: 0}}]
