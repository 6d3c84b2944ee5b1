sources:
  t: {file: t.csv, header: 2}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}"/></All>
output: {valid: out.xml, rejects: rejects.csv}
