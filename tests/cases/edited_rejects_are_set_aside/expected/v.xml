<?xml version="1.0" encoding="UTF-8"?>
<Ps total="6.00">
  <P id="P1">1.00</P>
  <P id="P2">2</P>
  <P id="P3">3.00</P>
</Ps>
