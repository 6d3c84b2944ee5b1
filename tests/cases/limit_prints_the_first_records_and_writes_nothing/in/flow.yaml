sources: {rows: {file: rows.csv, columns: {amount: decimal}}, banks: {file: banks.csv, lookup: rows, key: bank}}
template: |
  <Payments xmlns:g="urn:xmlgate" total="{sum($rows/amount)}" stated="{$stated}">
    <Payment g:each="$rows" id="{id}" bank="{$banks/name}">{amount}</Payment>
  </Payments>
params: {stated: 21.50}
rules: rules.yaml
output:
  valid: out/pay.xml
  rejects: {db: "sqlite:rejects.db", table: "{$source}"}
  skipped: out/skipped.csv
  report: out/report.json
  partial: false
