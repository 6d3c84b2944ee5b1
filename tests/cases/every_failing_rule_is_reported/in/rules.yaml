rules:
  - {field: Code, one-of: [KG, BOX], length: {max: 3}, regex: "[A-Z]+"}
  - {field: Day, type: date}
  - {field: Card, checksum: luhn, message: "{.} is no card of {../@id}"}
  - {field: N, required: true}
  - {id: positive, assert: "N > 0", when: "N and not(Code)"}
