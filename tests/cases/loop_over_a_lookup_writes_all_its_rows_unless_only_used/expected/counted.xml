<?xml version="1.0" encoding="UTF-8"?>
<Audit>
  <Accounts n="2">
    <Account id="1500" opening="100"/>
    <Account id="1920" opening="5000"/>
  </Accounts>
  <Line account="1500">10</Line>
</Audit>
