<?xml version="1.0" encoding="UTF-8"?>
<Orders>
  <Order id="A">
    <Quantity>5</Quantity>
  </Order>
</Orders>
