<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row>7</Row>
</Rows>
