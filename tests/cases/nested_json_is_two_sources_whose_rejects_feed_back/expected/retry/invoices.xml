<?xml version="1.0" encoding="UTF-8"?>
<Invoices>
  <Invoice id="Ä-2" net="12345678901234567890.10">
    <Line qty="2">語</Line>
  </Invoice>
</Invoices>
