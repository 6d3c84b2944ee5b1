sources: {pay: pay.parquet}
template: <Batch xmlns:g="urn:xmlgate"><Pay g:each="$pay" id="{id}" due="{due}" sent="{sent}"><Amount>{amount}</Amount></Pay></Batch>
rules: rules.yaml
output: {valid: first.xml, rejects: rejects.csv}
