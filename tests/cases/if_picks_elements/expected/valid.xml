<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <Credit>1.50</Credit>
    <Flagged/>
  </Row>
  <Row id="B">
    <Debit>2.00</Debit>
  </Row>
</Rows>
