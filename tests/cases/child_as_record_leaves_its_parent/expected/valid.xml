<?xml version="1.0" encoding="UTF-8"?>
<Orders lines="1" sum="1">
  <Order id="A">
    <Line>1</Line>
  </Order>
  <Order id="C"/>
</Orders>
