<?xml version="1.0" encoding="UTF-8"?>
<Batch xmlns="urn:example:batch" version="2">
  <Header>
    <Sender>ACME</Sender>
  </Header>
  <Order id="A1">
    <Date>2026-03-01</Date>
    <Customer>
      <Name>Ada</Name>
      <City>Ghent</City>
    </Customer>
    <Line id="1">
      <Sku>007</Sku>
      <Quantity>2</Quantity>
    </Line>
    <Line id="2">
      <Sku>008</Sku>
      <Quantity>1</Quantity>
    </Line>
  </Order>
  <Order id="A2">
    <Date>2026-03-02</Date>
    <Customer>
      <Name>Ada</Name>
      <City>Ghent</City>
    </Customer>
    <Line id="1">
      <Sku>007</Sku>
      <Quantity>5</Quantity>
    </Line>
  </Order>
</Batch>
