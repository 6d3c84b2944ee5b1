sources: {p: p.csv}
template: |
  <Ps xmlns:g="urn:xmlgate"><G g:each="$p" g:group-by="g"><P g:each="$p" g:record="true" id="{id}">{amount}</P></G></Ps>
rules: r.yaml
max-rejects: 50%
output: {valid: out/v.xml, rejects: out/rej.csv}
