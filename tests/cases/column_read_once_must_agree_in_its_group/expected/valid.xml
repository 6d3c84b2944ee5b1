<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Group currency="EUR" sum="5">
    <Row id="A"/>
    <Row id="C"/>
  </Group>
  <Group currency="USD" sum="8">
    <Row id="D"/>
  </Group>
</Rows>
