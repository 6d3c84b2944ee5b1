<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="=Bé">
    <N>2</N>
  </Row>
</Rows>
