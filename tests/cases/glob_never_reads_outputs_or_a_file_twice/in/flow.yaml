sources:
  p: {file: "*.csv", columns: {amount: decimal, due: date}}
template: |
  <Payments xmlns:g="urn:xmlgate"><Payment g:each="$p" id="{id}" due="{due}" from="{_file}">{amount}</Payment></Payments>
rules: rules.yaml
output: {valid: pay.xml, rejects: rejects.csv}
