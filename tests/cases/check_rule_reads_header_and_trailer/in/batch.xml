<Rows>
  <Least>2</Least>
  <Row id="A">1</Row>
  <Row id="B">5</Row>
  <Row id="C">9</Row>
  <Most>8</Most>
</Rows>
