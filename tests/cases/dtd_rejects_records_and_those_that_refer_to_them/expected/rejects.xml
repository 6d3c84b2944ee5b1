<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- batch.xml:4: unexpected seller in order, which holds at most 1 of them -->
  <order id="b" currency="EUR"><seller>Smith &amp; Sons</seller><seller/></order>
  <!-- batch.xml:5: @after is "b", but the ID that it names is rejected because of a fault on line 4: unexpected seller in order, which holds at most 1 of them -->
  <order id="c" after="b" currency="EUR"><seller/></order>
</rejects>
