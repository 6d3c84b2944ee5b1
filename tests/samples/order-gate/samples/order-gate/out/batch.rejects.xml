<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- batch.xml:20: Quantity is "0"; expected at least 1 -->
  <Order xmlns="urn:example:orders:1" id="B-202">
    <Date>2027-03-01</Date>
    <Status>NEW</Status>
    <Customer><Name>Pavel Horak</Name><Country>Czechia</Country></Customer>
    <Total currency="EUR">0.00</Total>
    <Line no="1"><Sku>CUP-020</Sku><Quantity>0</Quantity><Price>12.00</Price></Line>
  </Order>
  <!-- batch.xml:26: expected Total = sum(Line/(Quantity * Price)), but Total is "40.00" and sum(Line/(Quantity * Price)) is "43.00" -->
  <Order xmlns="urn:example:orders:1" id="B-203">
    <Date>2027-03-02</Date>
    <Status>NEW</Status>
    <Customer><Name>Greta Lind</Name><Country>Sweden</Country></Customer>
    <Total currency="EUR">40.00</Total>
    <Line no="1"><Sku>TIN-115</Sku><Quantity>2</Quantity><Price>21.50</Price></Line>
  </Order>
</rejects>
