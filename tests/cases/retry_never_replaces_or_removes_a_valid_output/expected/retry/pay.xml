<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P2" to="DE95999900000000002006">250.00</Payment>
</Payments>
