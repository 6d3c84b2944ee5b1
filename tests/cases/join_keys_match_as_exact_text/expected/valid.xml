<?xml version="1.0" encoding="UTF-8"?>
<Orders lines="2" sum="18">
  <Order id="7">
    <Line>2</Line>
  </Order>
  <Order/>
  <Order id="8">
    <Line>16</Line>
  </Order>
  <Order/>
</Orders>
