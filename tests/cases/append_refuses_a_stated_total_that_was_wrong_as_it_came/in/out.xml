<?xml version="1.0" encoding="UTF-8"?>
<B>
  <G g="G1" total="5">
    <R id="A" n="5"/>
  </G>
</B>
