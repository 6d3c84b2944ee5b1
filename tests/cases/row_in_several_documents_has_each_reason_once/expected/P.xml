<?xml version="1.0" encoding="UTF-8"?>
<Port id="P">
  <Row id="A">
    <N>1</N>
  </Row>
</Port>
