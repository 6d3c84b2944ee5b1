<Rows xmlns:g="urn:xmlgate">
  <Row g:each="$rows" id="{id}"><N>{n}</N></Row>
</Rows>
