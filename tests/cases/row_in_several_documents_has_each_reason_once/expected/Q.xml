<?xml version="1.0" encoding="UTF-8"?>
<Port id="Q">
  <Row id="A">
    <N>1</N>
  </Row>
</Port>
