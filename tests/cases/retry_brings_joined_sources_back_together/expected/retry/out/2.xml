<?xml version="1.0" encoding="UTF-8"?>
<Invoice no="2" total="20">
  <Line>20</Line>
</Invoice>
