<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="B">
    <N>1</N>
  </Row>
  <Row id="C">
    <N>2</N>
  </Row>
</Rows>
