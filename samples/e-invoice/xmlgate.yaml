namespaces:
  ubl: urn:oasis:names:specification:ubl:schema:xsd:Invoice-2
  cbc: urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2
  rsm: urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100
checks:
  - input: inbox
    when: /ubl:Invoice/cbc:CustomizationID = 'urn:cen.eu:en16931:2017'
    xsd: ../../schemas/ubl-invoice/invoice.xsd
    rules: ../../rules/ubl-invoice.sch
    severity: {unit: warning, buyer-reference: error}
  - input: inbox
    when: /rsm:CrossIndustryInvoice
    rules: cii.xsl
    severity: {note: off}
  - input: must-fail
    rules: ../../rules/ubl-invoice.sch
    expect: [due-date]
