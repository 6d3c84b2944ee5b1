<Rows>
  <Count>001</Count> <!-- kept -->
  <Row id='A' ><N>&#49;</N></Row>
</Rows>
