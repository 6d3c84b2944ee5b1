sources:
  t: {}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}">{string-length(value)} {substring(value, string-length(value) - 3)}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
