<?xml version="1.0" encoding="UTF-8"?>
<employee id="701">
  <name>Runa Albrecht</name>
  <email>runa@example.org</email>
  <born>1988-05-14</born>
  <address>
    <city>Dresden</city>
    <region>Sachsen</region>
    <postcode>01067</postcode>
  </address>
</employee>
