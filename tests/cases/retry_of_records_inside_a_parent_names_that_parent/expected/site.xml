<?xml version="1.0" encoding="UTF-8"?>
<Site>
  <Team name="Sales">
    <Member grade="1"/>
  </Team>
  <Team name="Empty"/>
  <Room>R1</Room>
</Site>
