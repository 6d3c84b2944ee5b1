<?xml version="1.0" encoding="UTF-8"?>
<OrderBatch xmlns="urn:example:orders:1">
  <Header>
    <BatchId>B2</BatchId>
    <OrderCount>2</OrderCount>
    <ControlSum>56.70</ControlSum>
  </Header>
  <Order id="B-201">
    <Date>2027-03-01</Date>
    <Status>NEW</Status>
    <Customer><Name>Aino Laine</Name><Country>Finland</Country></Customer>
    <Total currency="EUR">14.70</Total>
    <Line no="1"><Sku>TEA-001</Sku><Quantity>3</Quantity><Price>4.90</Price></Line>
  </Order>
  <Order id="B-204">
    <Date>2027-03-02</Date>
    <Status>NEW</Status>
    <Customer><Name>Luca Ferri</Name><Country>Italy</Country></Customer>
    <Total currency="EUR">42.00</Total>
    <Line no="1"><Sku>POT-310</Sku><Quantity>1</Quantity><Price>42.00</Price></Line>
  </Order>
</OrderBatch>
