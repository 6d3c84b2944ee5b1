<?xml version="1.0" encoding="UTF-8"?>
<Batch lines="1" total="1">
  <Order id="A" qty="1">
    <Detail>
      <Line>1</Line>
    </Detail>
  </Order>
  <Order id="B" qty="1"/>
  <Order id="C" qty="1"/>
  <Order id="A" qty="1"/>
  <Order id="B" qty="1"/>
  <Order id="C" qty="1"/>
</Batch>
