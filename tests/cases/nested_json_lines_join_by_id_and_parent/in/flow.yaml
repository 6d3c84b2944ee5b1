sources:
  invoices: {file: api.jsonl, fields: {_id: _id, id: id, net: sum/net, paid: paid}, columns: {net: decimal}}
  lines: {file: api.jsonl, record: lines, fields: {_parent: _parent, sku: sku, qty: qty}, parent: invoices, key: {_parent: _id}}
template: |
  <Invoices xmlns:g="urn:xmlgate">
    <Invoice g:each="$invoices" id="{id}" net="{net}" paid="{paid}"><Line g:each="$lines" qty="{qty}">{sku}</Line></Invoice>
  </Invoices>
output: {valid: invoices.xml, rejects: "{$source}.rejects.jsonl"}
