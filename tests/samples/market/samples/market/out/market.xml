<?xml version="1.0" encoding="UTF-8"?>
<m:market xmlns:m="urn:example:market:1" town="Eastmere">
  <m:stall pitch="1">
    <m:name>Bram's Cheese</m:name>
    <m:hours>Sat 8-14</m:hours>
  </m:stall>
  <m:stall pitch="2">
    <m:name>Fern &amp; Fig</m:name>
    <m:hours>Sat, Sun 9-16</m:hours>
  </m:stall>
  <m:stall pitch="3">
    <m:name>The Knife Grinder</m:name>
    <m:hours>Sun 10-12</m:hours>
  </m:stall>
  <m:show>
    <m:title>Brass band</m:title>
    <m:starts>11:00:00</m:starts>
  </m:show>
  <m:show>
    <m:title>Puppet theatre</m:title>
    <m:starts>14:30:00</m:starts>
  </m:show>
</m:market>
