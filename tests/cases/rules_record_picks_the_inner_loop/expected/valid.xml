<?xml version="1.0" encoding="UTF-8"?>
<Rows count="1" part="1">
  <Group no="1" name="y" sum="1">
    <Row id="A">
      <N>1</N>
    </Row>
  </Group>
</Rows>
