<?xml version="1.0" encoding="UTF-8"?>
<R>
  <r id="1" net="5"/>
</R>
