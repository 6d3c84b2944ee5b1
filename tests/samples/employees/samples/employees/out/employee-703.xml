<?xml version="1.0" encoding="UTF-8"?>
<employee id="703">
  <name>Hedda Krol</name>
  <email>hedda@example.org</email>
  <born>1979-08-02</born>
  <address>
    <city>Bremen</city>
    <postcode>28195</postcode>
  </address>
</employee>
