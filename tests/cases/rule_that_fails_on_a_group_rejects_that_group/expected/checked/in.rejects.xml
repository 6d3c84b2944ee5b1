<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- in.xml:2: expected count(P) >= 2, but count(P) is "1"; it held before rejects were taken out, so the rest of its group is rejected too, to come back with the fix -->
  <P id="P1">1</P>
  <!-- in.xml:2: P is "-2"; expected at least 0 -->
  <P id="P2">-2</P>
</rejects>
