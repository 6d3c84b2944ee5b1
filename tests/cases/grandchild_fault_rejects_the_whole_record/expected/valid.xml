<?xml version="1.0" encoding="UTF-8"?>
<Orders parts="2">
  <Order id="B">
    <Line no="1"/>
    <Line no="2">
      <N of="B/2">1</N>
      <N of="B/2">3</N>
    </Line>
  </Order>
</Orders>
