<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row no="1" of="1" id="E">
    <N>3</N>
  </Row>
</Rows>
