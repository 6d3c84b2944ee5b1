<?xml version="1.0" encoding="UTF-8"?>
<Batch count="2">
  <Payment by="cash">
    <Amount>1500.5</Amount>
    <Fee>9</Fee>
  </Payment>
  <Payment by="card">
    <Amount>9</Amount>
    <Expires>2030-12-31</Expires>
  </Payment>
</Batch>
