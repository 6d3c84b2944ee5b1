<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P4" to="DE95999900000000002006">=b</Payment>
</Payments>
