<?xml version="1.0" encoding="UTF-8"?>
<Ps total="4">
  <P id="P4" no="3-1">4</P>
</Ps>
