<?xml version="1.0" encoding="UTF-8"?>
<Payments>
  <Payment id="P1" due="2026-12-31" from="../daily/1.csv">1.234</Payment>
  <Payment id="P3" due="2026-12-31" from="../daily/2.csv">1234.50</Payment>
  <Payment id="P6" from="../daily/3.jsonl">2.5</Payment>
</Payments>
