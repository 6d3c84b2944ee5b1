<?xml version="1.0" encoding="UTF-8"?>
<Rows xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <Row id="A">
    <Kept/>
    <Nil xsi:nil="true"/>
  </Row>
  <Row id="B" note="1">
    <Value unit="B">1</Value>
    <Box>
      <Kind>fixed</Kind>
      <Value>1</Value>
    </Box>
    <Ref id="1"/>
    <Kept>1</Kept>
    <Nil>1</Nil>
  </Row>
</Rows>
