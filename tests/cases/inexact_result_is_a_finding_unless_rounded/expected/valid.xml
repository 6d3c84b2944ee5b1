<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A" rounded="2.50">2.5</Row>
</Rows>
