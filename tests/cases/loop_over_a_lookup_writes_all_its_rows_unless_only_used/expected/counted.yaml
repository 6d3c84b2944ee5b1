sources:
  lines: lines.csv
  accounts: {file: accounts.csv, lookup: lines, key: id}
template: |
  <Audit xmlns:g="urn:xmlgate"><Accounts n="{count($accounts)}"><Account g:each="$accounts" id="{id}" opening="{opening}"/></Accounts>
  <Line g:each="$lines" g:record="true" account="{id}">{amount}</Line></Audit>
output: {valid: counted.xml}
