<?xml version="1.0" encoding="UTF-8"?>
<Orders lines="1" sum="16">
  <Order/>
  <Order id="8">
    <Line>16</Line>
  </Order>
  <Order/>
</Orders>
