<?xml version="1.0" encoding="UTF-8"?>
<Orders>
  <Order id="A1" date="2027-01-02">
    <Date>2027-01-02</Date>
    <Due>2027-01-02</Due>
    <Country>Germany</Country>
    <Qty>1</Qty>
    <Email>a@example.org</Email>
  </Order>
</Orders>
