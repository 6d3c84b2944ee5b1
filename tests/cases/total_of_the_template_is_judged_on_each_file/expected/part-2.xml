<?xml version="1.0" encoding="UTF-8"?>
<Batch sum="4">
  <Order id="D" qty="4"/>
</Batch>
