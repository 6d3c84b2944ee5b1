params:
  GrpHdr_MsgId: ""  # TODO string
  PmtInf_PmtInfId: ""  # TODO string
  PmtInf_ReqdColltnDt: ""  # TODO date
  Id_IBAN: ""  # TODO string
sources:
  fees: ../fees.csv
template: template.xml
xsd: ../debit.xsd
rules: rules.yaml
output:
  valid: out/Document.xml
  rejects: out/{$source}.rejects.csv
