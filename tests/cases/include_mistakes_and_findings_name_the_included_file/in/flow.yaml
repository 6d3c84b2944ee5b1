sources: {rows: rows.csv}
template: |
  <Rows xmlns:g="urn:xmlgate">
    <g:include href="parts/part.xml"/>
    <Row g:each="$rows">{name}</Row>
  </Rows>
rules: rules.yaml
