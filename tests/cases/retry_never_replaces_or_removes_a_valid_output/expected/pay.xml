<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P1" to="DE36999900000000002001">19.90</Payment>
</Payments>
