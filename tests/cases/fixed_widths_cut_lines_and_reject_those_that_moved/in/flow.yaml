sources:
  t: {file: t.txt, widths: {id: 4, name: 10, amount: 8}, columns: {amount: decimal}}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}" name="{name}">{amount}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
