rules: [{id: pos, field: ".", range: {min: 0}}]
