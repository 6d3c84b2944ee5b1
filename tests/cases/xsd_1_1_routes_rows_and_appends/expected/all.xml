<?xml version="1.0" encoding="UTF-8"?>
<Batch count="4">
  <Payment by="cash">
    <Amount>1500.5</Amount>
    <Fee>9</Fee>
  </Payment>
  <Payment by="card">
    <Amount>9</Amount>
    <Expires>2030-12-31</Expires>
  </Payment>
  <Payment by="cash">
    <Amount>5</Amount>
  </Payment>
  <Payment by="cash">
    <Amount>6</Amount>
  </Payment>
</Batch>
