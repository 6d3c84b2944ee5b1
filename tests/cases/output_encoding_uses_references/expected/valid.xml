<?xml version="1.0" encoding="ISO-8859-1"?>
<Rows count="1">
  <Row id="é">
    <N>&#8364;5</N>
  </Row>
</Rows>
