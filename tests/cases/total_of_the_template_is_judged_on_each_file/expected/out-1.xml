<?xml version="1.0" encoding="UTF-8"?>
<Batch sum="7">
  <Order id="A" qty="1"/>
  <Order id="C" qty="2"/>
  <Order id="D" qty="4"/>
</Batch>
