<?xml version="1.0" encoding="UTF-8"?>
<Orders lines="2" sum="10">
  <Order id="B">
    <Line>2</Line>
    <Line>8</Line>
  </Order>
</Orders>
