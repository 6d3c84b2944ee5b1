<?xml version="1.0" encoding="UTF-8"?>
<Audit>
  <Accounts n="1">
    <Account id="1500" opening="100"/>
  </Accounts>
  <Line account="1500">10</Line>
</Audit>
