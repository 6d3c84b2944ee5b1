<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P1" to="DE36999900000000002001">1</Payment>
  <Payment id="P2" to="DE36999900000000002001">2</Payment>
</Payments>
