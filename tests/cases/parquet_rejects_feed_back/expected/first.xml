<?xml version="1.0" encoding="UTF-8"?>
<Batch>
  <Pay id="1" due="2027-03-01" sent="2027-03-01T08:30:00Z">
    <Amount>1200.50</Amount>
  </Pay>
</Batch>
