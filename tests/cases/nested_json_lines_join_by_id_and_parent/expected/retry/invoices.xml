<?xml version="1.0" encoding="UTF-8"?>
<Invoices>
  <Invoice id="C" net="7"/>
</Invoices>
