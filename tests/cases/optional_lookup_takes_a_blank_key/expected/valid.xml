<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <Name>Ex</Name>
  </Row>
  <Row id="D"/>
</Rows>
