<?xml version="1.0" encoding="UTF-8"?>
<Rows count="2" part="2">
  <Group no="1" name="x" sum="8">
    <Row id="D">
      <N>3</N>
    </Row>
    <Row id="G">
      <N>5</N>
    </Row>
  </Group>
</Rows>
