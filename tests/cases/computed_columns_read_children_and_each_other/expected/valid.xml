<?xml version="1.0" encoding="UTF-8"?>
<Orders sum="7.50">
  <Order id="A" net="0.50" gross="0.60">
    <Line>0.30</Line>
    <Line>0.20</Line>
  </Order>
  <Order id="C" net="5.80" gross="6.90">
    <Line>5.80</Line>
  </Order>
</Orders>
