<?xml version="1.0" encoding="UTF-8"?>
<OrderBatch xmlns="urn:example:orders:1">
  <Header>
    <BatchId>B1</BatchId>
    <OrderCount>3</OrderCount>
    <ControlSum>125.10</ControlSum>
  </Header>
  <Order id="A-101">
    <Date>2027-02-22</Date>
    <Status>PAID</Status>
    <Customer>
      <Name>Maren Østby</Name>
      <Email>maren@example.org</Email>
      <Country>Denmark</Country>
    </Customer>
    <Total currency="EUR">31.30</Total>
    <Line no="1">
      <Sku>TEA-001</Sku>
      <Quantity>2</Quantity>
      <Price>4.90</Price>
    </Line>
    <Line no="2">
      <Sku>TIN-115</Sku>
      <Quantity>1</Quantity>
      <Price>21.50</Price>
    </Line>
  </Order>
  <Order id="A-103">
    <Date>2027-02-24</Date>
    <Status>SHIPPED</Status>
    <Customer>
      <Name>Hale &amp; Finch</Name>
      <Country>Ireland</Country>
    </Customer>
    <Note>Ring at &lt;gate 2&gt;</Note>
    <Total currency="EUR">84.00</Total>
    <Line no="1">
      <Sku>POT-310</Sku>
      <Quantity>2</Quantity>
      <Price>42.00</Price>
    </Line>
  </Order>
  <Order id="A-106">
    <Date>2027-02-26</Date>
    <Status>NEW</Status>
    <Customer>
      <Name>Roux, Camille</Name>
      <Email>camille.example.org</Email>
      <Country>France</Country>
    </Customer>
    <Total currency="EUR">9.80</Total>
    <Line no="1">
      <Sku>TEA-001</Sku>
      <Quantity>2</Quantity>
      <Price>4.90</Price>
    </Line>
  </Order>
</OrderBatch>
