<?xml version="1.0" encoding="UTF-8"?>
<Ps>
  <G>
    <P id="P3">3</P>
    <P id="P4">4</P>
  </G>
</Ps>
