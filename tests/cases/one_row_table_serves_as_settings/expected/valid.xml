<?xml version="1.0" encoding="UTF-8"?>
<Rows by="me">
  <Row id="A">3.0</Row>
</Rows>
