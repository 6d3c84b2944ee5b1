<?xml version="1.0" encoding="UTF-8"?>
<Site>
  <Team name="Sales">
    <Member grade="5"/>
  </Team>
</Site>
