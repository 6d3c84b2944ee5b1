sources:
  loans: {file: loans.jsonl, columns: {sum: decimal}}
template: |
  <loans xmlns:g="urn:xmlgate">
    <loan g:each="$loans" id="{id}" open="{open}" note="{note}">{sum}</loan>
  </loans>
output: {valid: loans.xml, rejects: rejects.jsonl, report: findings.csv}
