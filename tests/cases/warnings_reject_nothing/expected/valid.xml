<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <N>10</N>
  </Row>
</Rows>
