sources:
  t: {file: t.txt, widths: {id: 4, name: 6, note: 8}}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t" id="{id}" name="{name}">{note}</R></All>
output: {valid: out.xml, rejects: rejects.csv}
