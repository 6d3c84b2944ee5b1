<?xml version="1.0" encoding="UTF-8"?>
<Orders lines="2">
  <Order id="A">
    <N>1</N>
    <N>4</N>
  </Order>
</Orders>
