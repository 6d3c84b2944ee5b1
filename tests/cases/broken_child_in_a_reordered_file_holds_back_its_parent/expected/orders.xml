<?xml version="1.0" encoding="UTF-8"?>
<Orders>
  <Order id="A">
    <Line>nail</Line>
  </Order>
  <Order id="C">
    <Line>screw</Line>
  </Order>
</Orders>
