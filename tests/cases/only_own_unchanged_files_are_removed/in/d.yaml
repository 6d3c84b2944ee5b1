sources: {p: d.csv}
template: |
  <P xmlns:g="urn:xmlgate" g:each="$p" id="{id}">{amount}</P>
rules: r.yaml
output: {valid: "out/{id}.xml"}
