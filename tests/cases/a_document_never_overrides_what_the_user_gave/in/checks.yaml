schema: n.xsd
checks:
  - {input: a.xml, well-formed: true}
  - {input: b.xml}
