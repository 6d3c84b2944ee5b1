sources:
  invoices:
    file: api.json
    record: data
    fields: {id: id, net: sum/net, paid: paid, tax: sum/Tax}
    columns: {net: decimal}
  lines: {file: api.json, record: lines, fields: {id: ../id, sku: sku, qty: qty}, columns: {qty: integer}, parent: invoices, key: id}
template: |
  <Invoices xmlns:g="urn:xmlgate">
    <Invoice g:each="$invoices" id="{id}" net="{net}" paid="{paid}"><Line g:each="$lines" qty="{qty}">{sku}</Line></Invoice>
  </Invoices>
output: {valid: invoices.xml, rejects: "{$source}.rejects.csv"}
