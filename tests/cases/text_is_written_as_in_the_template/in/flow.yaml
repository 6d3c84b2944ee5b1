sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate" xmlns="urn:a" xmlns:b="urn:b">
    <!-- dropped -->
    <Row g:each="$rows" b:id="{id}" xml:lang="en">
      <Brace>{{{n}}}</Brace>
      <Mixed>Dear <b:Name>{name}</b:Name>, hello</Mixed>
      <Both>{name} {missing}</Both>
      <Labelled>No. {missing}</Labelled>
      <Fixed/>
    </Row>
  </Rows>
output: {valid: valid.xml, rejects: rejects.csv}
