sources: {rows: {file: rows.csv, columns: {data: {value: file-base64(pdf)}}}}
template: |
  <Docs xmlns:g="urn:xmlgate"><Doc g:each="$rows" id="{id}">{file-base64(pdf)}</Doc></Docs>
