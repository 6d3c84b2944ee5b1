sources:
  t: t.csv
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}"/></All>
output: {valid: out.xml, rejects: rejects.csv}
