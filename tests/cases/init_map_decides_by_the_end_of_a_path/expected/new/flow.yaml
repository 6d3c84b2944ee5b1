params:
  GrpHdr_MsgId: ""  # TODO string
sources:
  debits: ../debits.csv
template: template.xml
xsd: ../debit.xsd
rules: rules.yaml
output:
  valid: out/Document.xml
  rejects: out/{$source}.rejects.csv
