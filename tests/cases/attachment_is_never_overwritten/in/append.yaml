sources: {rows: own.csv}
template: |
  <Docs xmlns:g="urn:xmlgate"><Doc g:each="$rows" id="{id}">{file-base64(pdf)}</Doc></Docs>
output: {append: true}
