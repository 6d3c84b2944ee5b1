rules:
  - {id: iban, field: "@to", required: true, checksum: iban}
  - {id: reference, field: "@reference", unique: true}
