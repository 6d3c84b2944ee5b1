sources: {p: payments.csv}
template: |
  <Batch xmlns:g="urn:xmlgate" count="4">
    <Payment g:each="$p" by="{by}"><Amount>{amount}</Amount><Fee>{fee}</Fee><Expires>{expires}</Expires></Payment>
  </Batch>
xsd: at-most.xsd
output: {valid: all.xml, append: true}
max-rejects: 2
