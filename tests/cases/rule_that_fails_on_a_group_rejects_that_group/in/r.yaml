rules: [{id: pos, field: ".", range: {min: 0}}, {id: two, context: G, assert: "count(P) >= 2"}]
