<?xml version="1.0" encoding="UTF-8"?>
<Invoices>
  <Invoice id="A" net="5.80">
    <Line qty="1">a</Line>
    <Line qty="2">b</Line>
  </Invoice>
  <Invoice id="A" net="6" paid="true">
    <Line qty="3">c</Line>
  </Invoice>
</Invoices>
