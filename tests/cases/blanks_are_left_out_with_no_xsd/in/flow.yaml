sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <Row g:each="$rows" id="{id}" note="{x}">
      <Value unit="{id}">{x}</Value>
      <Box><Kind>fixed</Kind><Value>{x}</Value></Box>
      <Ref id="{x}"/>
      <Kept g:empty="keep">{x}</Kept>
      <Nil g:empty="nil">{x}</Nil>
    </Row>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
