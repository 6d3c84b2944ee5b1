<?xml version="1.0" encoding="UTF-8"?>
<Rows count="2" part="1">
  <Group no="1" name="x" sum="5">
    <Row id="B">
      <N>2</N>
    </Row>
    <Row id="D">
      <N>3</N>
    </Row>
  </Group>
</Rows>
