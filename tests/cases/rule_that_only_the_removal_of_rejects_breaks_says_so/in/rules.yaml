record: /list/g/t
rules:
  - {id: two, assert: "@id != 2"}
  - {id: count, field: ../@n, equals: count(../t)}
