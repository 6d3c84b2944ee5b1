<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <Code>KG</Code>
    <Day>2027-01-01</Day>
    <Card>79927398713</Card>
    <N>1</N>
  </Row>
</Rows>
