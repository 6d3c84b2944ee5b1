<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row id="A">
    <Iban>DE1</Iban>
  </Row>
  <Row id="B">
    <Other>
      <Id>77</Id>
    </Other>
  </Row>
</Rows>
