sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}"><Iban>{iban}</Iban><Other><Id>{other}</Id></Other></Row>
  </Rows>
xsd: schema.xsd
output: {valid: valid.xml, rejects: rejects.csv}
