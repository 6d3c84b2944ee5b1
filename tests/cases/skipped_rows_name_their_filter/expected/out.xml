<?xml version="1.0" encoding="UTF-8"?>
<Orders>
  <Order id="1">
    <Line>a</Line>
  </Order>
</Orders>
