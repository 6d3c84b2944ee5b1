<?xml version="1.0" encoding="UTF-8"?>
<Ps total="2.00">
  <P id="P2" no="2-1">2.00</P>
</Ps>
