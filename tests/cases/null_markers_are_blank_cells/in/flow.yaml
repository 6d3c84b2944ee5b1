sources:
  t: {file: t.csv, blank: ['\N', NULL, '-'], columns: {amount: decimal}}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}" name="{name}">{amount}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
