<?xml version="1.0" encoding="UTF-8"?>
<Ps total="2">
  <P id="M5">1</P>
  <P id="M6">1</P>
</Ps>
