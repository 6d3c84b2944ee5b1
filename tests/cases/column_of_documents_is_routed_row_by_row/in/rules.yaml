rules: [{id: limit, field: qty, range: {max: 999}}]
