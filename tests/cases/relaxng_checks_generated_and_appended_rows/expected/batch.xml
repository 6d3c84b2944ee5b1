<?xml version="1.0" encoding="UTF-8"?>
<batch>
  <pay id="a">
    <amount>1.50</amount>
  </pay>
  <pay id="b">
    <amount>2</amount>
  </pay>
  <pay id="c">
    <amount>3</amount>
  </pay>
</batch>
