sources:
  customers: {file: customers.csv, columns: {owed: {value: sum($lines/amount)}, twice: {value: owed * 2}}}
  lines: {file: lines.csv, parent: customers, key: id}
template: |
  <List xmlns:g="urn:xmlgate">
    <Customer g:each="$customers" twice="{twice}"><Line g:each="$lines" g:record="true">{amount}</Line></Customer>
  </List>
output: {valid: valid.xml}
