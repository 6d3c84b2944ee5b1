<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P1" due="2026-01-01" from="a.csv">1</Payment>
</Payments>
