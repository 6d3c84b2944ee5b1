<?xml version="1.0" encoding="UTF-8"?>
<Rows sum="19" most="10">
  <Row id="A"/>
  <Row id="C"/>
</Rows>
