<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Sum>1</Sum>
  <One id="A">
    <N>1</N>
  </One>
  <Two id="B"/>
</Rows>
