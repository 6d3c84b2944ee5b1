<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Group currency="USD" sum="24"/>
</Rows>
