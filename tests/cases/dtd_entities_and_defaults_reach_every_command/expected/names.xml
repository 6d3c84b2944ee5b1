<?xml version="1.0" encoding="UTF-8"?>
<names>
  <name unit="piece">Cup of Corner &amp; Co</name>
  <name unit="box">Jug of Corner &amp; Co, "100%"</name>
</names>
