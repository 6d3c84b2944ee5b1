<?xml version="1.0" encoding="UTF-8"?>
<Rows count="3" part="1">
  <Group no="1" name="y" sum="5">
    <Row id="A">
      <N>1</N>
    </Row>
    <Row id="E">
      <N>4</N>
    </Row>
  </Group>
  <Group no="2" name="x" sum="2">
    <Row id="B">
      <N>2</N>
    </Row>
  </Group>
</Rows>
