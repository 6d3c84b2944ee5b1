record: /parcels/parcel
key: "@id"
rules:
  - {id: weight, field: kg, range: {max: 30}}
  - {id: label, field: label, required: true, severity: warning}
