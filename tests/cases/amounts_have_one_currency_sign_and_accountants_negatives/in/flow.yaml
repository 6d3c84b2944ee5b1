sources:
  t: {file: t.csv, columns: {amount: decimal}}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}">{amount}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
