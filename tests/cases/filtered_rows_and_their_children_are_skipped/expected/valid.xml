<?xml version="1.0" encoding="UTF-8"?>
<Orders orders="2" sum="12">
  <Order id="A">
    <Line no="1">4</Line>
  </Order>
  <Order id="C">
    <Line no="1">8</Line>
  </Order>
</Orders>
