<?xml version="1.0" encoding="UTF-8"?>
<Rows sum="1.50">
  <Row id="A">
    <Due>3.50</Due>
  </Row>
  <Row id="B">
    <Due>3.00</Due>
  </Row>
</Rows>
