<?xml version="1.0" encoding="UTF-8"?>
<Rows count="2">
  <Row id="A">
    <N>1</N>
    <N>2</N>
  </Row>
  <Row id="C"/>
</Rows>
