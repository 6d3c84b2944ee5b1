<?xml version="1.0" encoding="UTF-8"?>
<All>
  <File name="a.xml">
    <Order no="1">
      <Line>nail</Line>
    </Order>
    <Order no="2">
      <Line>nut</Line>
    </Order>
  </File>
  <File name="b.xml">
    <Order no="1">
      <Line>bolt</Line>
    </Order>
  </File>
</All>
