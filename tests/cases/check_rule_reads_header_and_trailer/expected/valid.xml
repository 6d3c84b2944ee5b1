<Rows>
  <Least>2</Least>
  <Row id="B">5</Row>
  <Most>8</Most>
</Rows>
