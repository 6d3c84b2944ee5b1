sources:
  t: {file: t.csv, header: [id, name, amount], columns: {amount: decimal}}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}" name="{name}">{amount}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
