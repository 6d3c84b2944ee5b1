sources: {rows: rows.csv}
template: |
  <Docs xmlns:g="urn:xmlgate">
    <Box g:each="$rows" g:group-by="box" g:key="box" no="{box}">
      <Doc g:each="$rows"><File>{file-base64(pdf)}</File></Doc>
    </Box>
  </Docs>
output: {valid: docs.xml, append: true}
