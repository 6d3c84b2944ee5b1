<?xml version="1.0" encoding="UTF-8"?>
<Batch n="2">
  <Order id="A" qty="1"/>
  <Order id="C" qty="1"/>
</Batch>
