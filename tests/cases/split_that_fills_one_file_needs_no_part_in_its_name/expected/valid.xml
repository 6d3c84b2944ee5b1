<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row>A</Row>
  <Row>B</Row>
</Rows>
