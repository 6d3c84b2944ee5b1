rules: [{id: id, field: "@id", regex: "P[0-9]+"}]
