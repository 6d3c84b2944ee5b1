<?xml version="1.0" encoding="UTF-8"?>
<Ps total="4.00">
  <P id="P1">1.00</P>
  <P id="P3">3.00</P>
</Ps>
