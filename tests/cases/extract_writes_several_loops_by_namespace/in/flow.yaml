input: ships.xml
tables:
  ships:
    record: /fleet/ship
    fields: {id: "@id", port: port, dues: dues}
    valid: ships.jsonl
  radios:
    record: /fleet/ship/radio
    fields: {ship: ../@id, port: ../port, radio: .}
  crew:
    record: /fleet/ship/hand
    fields: {ship: ../@id, hand: .}
  cooks:
    record: /fleet/ship/hand
    when: "@job = 'cook'"
