<?xml version="1.0" encoding="UTF-8"?>
<Group count="1">
  <Row id="D">
    <N>2</N>
  </Row>
</Group>
