checks:
  - {input: a.xml, xsd: audit.xsd}
