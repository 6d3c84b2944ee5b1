<?xml version="1.0" encoding="UTF-8"?>
<Invoice no="1" total="10">
  <Line>10</Line>
</Invoice>
