record: /r/a
rules:
  - {id: unique, field: "@id", unique: true}
  - {id: known, field: "@ref", refers-to: /r/a/@id}
