sources: {pays: pays.csv}
template: |
  <batch xmlns:g="urn:xmlgate"><pay g:each="$pays" id="{id}"><amount>{amount}</amount></pay></batch>
schema: batch.rnc
output: {valid: batch.xml, rejects: rejects.csv, append: true}
