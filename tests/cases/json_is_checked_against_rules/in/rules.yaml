record: /json/data
rules:
  - {id: positive, field: sum/net, range: {min: 0}}
  - {id: one, field: id, unique: true}
