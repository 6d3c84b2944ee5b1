<?xml version="1.0" encoding="UTF-8"?>
<shop>
  <item no="007">
    <name>Pen</name>
  </item>
</shop>
