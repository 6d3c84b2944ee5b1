<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P2" due="2026-03-04" from="../daily/1.csv">5.50</Payment>
  <Payment id="P4" due="2026-04-03" from="../daily/2.csv">1234</Payment>
  <Payment id="P5" due="2026-04-05" from="../daily/2.csv">7</Payment>
</Payments>
