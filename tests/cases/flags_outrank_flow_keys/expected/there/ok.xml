<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="X">
    <N>50</N>
  </Row>
</Rows>
