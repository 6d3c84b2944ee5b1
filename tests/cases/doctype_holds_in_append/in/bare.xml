<?xml version="1.0"?>
<shop>
  <item id="z">Old</item>
</shop>
