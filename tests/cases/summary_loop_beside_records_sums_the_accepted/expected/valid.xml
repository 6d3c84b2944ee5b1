<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Tax rate="7" base="5"/>
  <Tax rate="19" base="2"/>
  <Row id="A">
    <N>1</N>
  </Row>
  <Row id="B">
    <N>2</N>
  </Row>
  <Row id="E">
    <N>4</N>
  </Row>
</Rows>
