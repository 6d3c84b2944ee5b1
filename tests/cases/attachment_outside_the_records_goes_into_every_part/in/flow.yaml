sources: {rows: rows.csv}
template: |
  <Docs xmlns:g="urn:xmlgate">
    <Terms>{file-base64('terms.pdf')}</Terms>
    <Doc g:each="$rows" id="{id}"/>
    <Count>{count($rows)}</Count>
  </Docs>
output: {valid: "out/{$part}.xml", split: 2}
