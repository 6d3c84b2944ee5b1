<?xml version="1.0" encoding="UTF-8"?>
<p:Party xmlns:p="urn:party">
  <Name>{name}</Name>
  <g:include href="address.xml"/>
</p:Party>
