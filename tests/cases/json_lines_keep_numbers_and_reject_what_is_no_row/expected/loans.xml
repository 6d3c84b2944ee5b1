<?xml version="1.0" encoding="UTF-8"?>
<loans>
  <loan id="900000000000000123">5.80</loan>
  <loan id="00731" open="true">1000</loan>
</loans>
