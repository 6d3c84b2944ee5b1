sources: {rows: rows.csv}
template: |
  <Docs xmlns:g="urn:xmlgate">
    <Doc g:each="$rows" id="{id}"><File sha="{hash(file-base64(pdf), 'sha-256')}">{file-base64(pdf)}</File></Doc>
  </Docs>
