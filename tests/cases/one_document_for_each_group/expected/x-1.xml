<?xml version="1.0" encoding="UTF-8"?>
<Group count="2">
  <Row id="A">
    <N>1</N>
  </Row>
  <Row id="E">
    <N>3</N>
  </Row>
</Group>
