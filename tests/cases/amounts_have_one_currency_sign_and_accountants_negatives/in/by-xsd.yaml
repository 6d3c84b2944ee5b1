sources: {t: stray.csv}
template: |
  <All xmlns:g="urn:xmlgate"><R g:each="$t">{amount}</R></All>
xsd: typed.xsd
output: {valid: out.xml, rejects: rejects.csv}
