<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- batch.xml:2: unexpected pay in batch at this place; expected there: head -->
  <pay id="early">1</pay>
  <!-- batch.xml:5: pay is "much"; expected a decimal number such as 12.50 -->
  <pay id="b">much</pay>
  <!-- batch.xml:6: unexpected refund in batch, which holds either pay or refund, not both -->
  <refund>2</refund>
  <!-- batch.xml:7: @for is "b", but the ID that it names is rejected because of a fault on line 5: pay is "much"; expected a decimal number such as 12.50 -->
  <pay id="c" for="b">3</pay>
  <!-- batch.xml:8: unexpected foot in batch at this place -->
  <foot/>
  <!-- batch.xml:9: @id is "a", which must be unique and is already used on line 4 -->
  <pay id="a">4</pay>
</rejects>
