<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <N no="1" row="A">1</N>
    <N no="2" row="A">2</N>
  </Row>
  <Row id="B"/>
  <Row id="D">
    <N no="1" row="D">4</N>
    <N no="2" row="D">5</N>
  </Row>
</Rows>
