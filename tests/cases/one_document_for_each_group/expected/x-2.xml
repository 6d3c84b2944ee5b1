<?xml version="1.0" encoding="UTF-8"?>
<Group count="1">
  <Row id="F">
    <N>4</N>
  </Row>
</Group>
