<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <N>1</N>
  </Row>
  <Row id="B">
    <N>5</N>
  </Row>
  <Row id="D">
    <N>6</N>
  </Row>
</Rows>
