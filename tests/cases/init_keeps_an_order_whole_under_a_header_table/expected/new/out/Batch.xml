<?xml version="1.0" encoding="UTF-8"?>
<Batch xmlns="urn:example:batch" version="2">
  <Header>
    <Sender>ACME</Sender>
  </Header>
  <Order id="A">
    <Date>2026-01-01</Date>
    <Customer>
      <Name>Ada</Name>
    </Customer>
    <Line>
      <Sku>007</Sku>
      <Quantity>1</Quantity>
    </Line>
  </Order>
</Batch>
