<?xml version="1.0" encoding="UTF-8"?>
<Rows limit="9">
  <Group currency="EUR">
    <Row id="A" currency="EUR">1</Row>
  </Group>
</Rows>
