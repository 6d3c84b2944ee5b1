<?xml version="1.0" encoding="UTF-8"?>
<Invoices>
  <Invoice id="900000000000000123" net="1.250" paid="true">
    <Line qty="1">Größe ½</Line>
    <Line qty="3">B</Line>
  </Invoice>
  <Invoice id="A-3" net="1000" paid="false"/>
  <Invoice id="A-4" net="0.10"/>
</Invoices>
