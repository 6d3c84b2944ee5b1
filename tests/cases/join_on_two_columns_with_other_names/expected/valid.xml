<?xml version="1.0" encoding="UTF-8"?>
<Orders lines="3" sum="7">
  <Order id="1">
    <Line>2</Line>
  </Order>
  <Order id="1">
    <Line>1</Line>
  </Order>
  <Order id="12">
    <Line>4</Line>
  </Order>
</Orders>
