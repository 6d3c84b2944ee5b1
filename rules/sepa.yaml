# Checks on a SEPA credit transfer (pain.001.001.09) that its XSD does not make. Your bank may ask for more.
record: /Document/CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf
key: PmtId/EndToEndId
rules:
  - {id: unique-id, field: PmtId/EndToEndId, unique: true, when: "PmtId/EndToEndId != 'NOTPROVIDED'"}
  - {id: amount, field: Amt/InstdAmt, range: {min: 0.01, max: 999999999.99}}
  - {id: cents, field: Amt/InstdAmt, assert: ". = round(., 2)", message: "{.} has parts of a cent"}
  - {id: euro, field: Amt/InstdAmt/@Ccy, one-of: [EUR]}
  - {id: creditor-name, field: Cdtr/Nm, required: true, length: {max: 70}}
  - {id: creditor-iban, field: CdtrAcct/Id/IBAN, required: true, checksum: iban}
  - {id: debtor-iban, context: PmtInf, field: DbtrAcct/Id/IBAN, required: true, checksum: iban}

  # Control totals, for each batch and for the whole message.
  - {id: batch-count, context: PmtInf, field: NbOfTxs, equals: "count(CdtTrfTxInf)", restate: true}
  - {id: batch-sum, context: PmtInf, field: CtrlSum, equals: "sum(CdtTrfTxInf/Amt/InstdAmt)", restate: true}
  - id: message-count
    context: CstmrCdtTrfInitn
    field: GrpHdr/NbOfTxs
    equals: count(PmtInf/CdtTrfTxInf)
    restate: true
  - id: message-sum
    context: CstmrCdtTrfInitn
    field: GrpHdr/CtrlSum
    equals: sum(PmtInf/CdtTrfTxInf/Amt/InstdAmt)
    restate: true
