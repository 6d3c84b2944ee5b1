<?xml version="1.0" encoding="UTF-8"?>
<Rows>
  <Row no="1" of="5" id="B"/>
  <Row no="2" of="5" id="E"/>
  <Row no="3" of="5" id="C"/>
  <Row no="4" of="5" id="D"/>
  <Row no="5" of="5" id="A"/>
</Rows>
