# IDoc-like control records, with each field's name in an attribute.
record: /Transfer/Control
key: Field[@name = 'DOCNUM']
rules:
  - {id: number, field: "Field[@name = 'DOCNUM']", required: true, length: 16}
  - {id: date, field: "Field[@name = 'CREDAT']", required: true, regex: '20\d\d(0[1-9]|1[0-2])[0-3]\d'}
  - {id: time, field: "Field[@name = 'CRETIM']", required: true, regex: '([01]\d|2[0-3])[0-5]\d[0-5]\d'}
