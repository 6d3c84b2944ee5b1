<Rows>
  <Count>002</Count> <!-- kept -->
  <Row id='A' ><N>&#49;</N></Row>
  <Row id="B"><N>10</N></Row>
</Rows>
