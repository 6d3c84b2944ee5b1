<?xml version="1.0" encoding="UTF-8"?>
<Rows batch="007" at="2027-01-31T12:00:00+01:00">
  <Row id="A">
    <N>1.10</N>
  </Row>
</Rows>
