<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Kind>a</Kind>
  <Row id="D">
    <N>3</N>
  </Row>
</Rows>
