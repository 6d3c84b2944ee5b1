<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="D">
    <N>1</N>
  </Row>
  <Row id="E" boss="D">
    <N>1</N>
  </Row>
</Rows>
