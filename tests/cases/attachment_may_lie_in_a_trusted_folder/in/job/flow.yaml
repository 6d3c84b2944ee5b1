sources: {rows: rows.csv}
template: |
  <Docs xmlns:g="urn:xmlgate"><Doc g:each="$rows" id="{id}">{file-base64(concat('../archive/', pdf))}</Doc></Docs>
trust: ../archive
