<?xml version="1.0" encoding="UTF-8"?>
<list>
  <item id="a" unit="box"/>
  <item id="c" unit="piece"/>
</list>
