sources: {p: payments.csv}
template: |
  <Batch xmlns:g="urn:xmlgate" count="{count($p)}">
    <Payment g:each="$p" by="{by}"><Amount>{amount}</Amount><Fee>{fee}</Fee><Expires>{expires}</Expires></Payment>
  </Batch>
xsd: batch.xsd
xsd-version: 1.1
valid: valid.xml
rejects: rejects.csv
