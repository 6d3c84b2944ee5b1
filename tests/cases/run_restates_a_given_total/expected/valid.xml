<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Count>1</Count>
  <Row id="A">
    <N>1</N>
  </Row>
</Rows>
