sources:
  t: {sheet: Values}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}">{value}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
