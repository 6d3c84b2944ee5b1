sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}">
      <Box><Value>{x}</Value></Box>
      <Kept g:empty="keep">{x}</Kept>
      <Text>{text}</Text>
    </Row>
  </Rows>
xsd: schema.xsd
output: {valid: valid.xml, rejects: rejects.csv}
