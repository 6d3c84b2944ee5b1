# One document for each account. xmlgate_spark.py runs the same flow on Spark, with the rows of an account together.
sources:
  transfers: transfers.csv
template: |
  <Transfers xmlns:g="urn:xmlgate" g:each="$transfers" g:group-by="account" account="{account}">
    <Transfer g:each="$transfers" g:record="true" reference="{reference}" to="{iban}">{amount}</Transfer>
    <Total>{sum($transfers/amount)}</Total>
  </Transfers>
rules: rules.yaml
output:
  valid: out/documents.jsonl
  rejects: out/rejects.jsonl
  pass-through: [account]
  indent: false
