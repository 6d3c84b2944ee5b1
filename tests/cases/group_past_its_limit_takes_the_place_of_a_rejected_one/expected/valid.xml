<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Group no="1">
    <Row>A</Row>
  </Group>
  <Group no="3">
    <Row>C</Row>
  </Group>
</Rows>
