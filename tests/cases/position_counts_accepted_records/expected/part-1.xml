<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row no="1" of="2" id="B">
    <N>1</N>
  </Row>
  <Row no="2" of="2" id="D">
    <N>2</N>
  </Row>
</Rows>
