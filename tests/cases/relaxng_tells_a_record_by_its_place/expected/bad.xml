<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- table.xml:4: row is "amount"; expected a decimal number such as 12.50 -->
  <row>amount</row>
</rejects>
