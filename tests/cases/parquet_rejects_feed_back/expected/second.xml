<?xml version="1.0" encoding="UTF-8"?>
<Batch>
  <Pay id="2" due="2027-03-02">
    <Amount>5.80</Amount>
  </Pay>
  <Pay id="3" due="2027-03-03">
    <Amount>7.00</Amount>
  </Pay>
</Batch>
