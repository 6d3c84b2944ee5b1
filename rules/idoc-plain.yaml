# IDoc-like control records, with fields that read NAME=value.
record: /Transfer/Control
key: Field[starts-with(., 'DOCNUM=')]/substring-after(., '=')
rules:
  - id: number
    field: Field[starts-with(., 'DOCNUM=')]/substring-after(., '=')
    required: true
    length: 16
  - id: date
    field: Field[starts-with(., 'CREDAT=')]/substring-after(., '=')
    required: true
    regex: '20\d\d(0[1-9]|1[0-2])[0-3]\d'
  - id: time
    field: Field[starts-with(., 'CRETIM=')]/substring-after(., '=')
    required: true
    regex: '([01]\d|2[0-3])[0-5]\d[0-5]\d'
