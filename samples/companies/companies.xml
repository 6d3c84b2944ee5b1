<?xml version="1.0" encoding="UTF-8"?>
<Register xmlns="urn:example:companies:1">
  <Company id="C-01">
    <Name>Halden Rope &amp; Sail</Name>
    <Employee no="0041">
      <Name>Ingrid Moe</Name>
      <Role>Sailmaker</Role>
      <Phone>555-0141</Phone>
      <Phone>555-0142</Phone>
    </Employee>
    <Employee no="0057">
      <Name>Tomas Berg</Name>
      <Role>Rigger</Role>
      <Left>2026-08-31</Left>
    </Employee>
    <Office><City>Halden</City><PostCode>1767</PostCode></Office>
  </Company>
  <Company id="C-02">
    <Name>Brauer, Kiln and Partners</Name>
    <Employee no="0003">
      <Name>Jördis Kiln</Name>
      <Phone>555-0103</Phone>
    </Employee>
    <Office><City>Meißen</City><PostCode>01662</PostCode></Office>
  </Company>
  <Company id="C-03">
    <Name>Quiet Holdings</Name>
    <Office><City>Vaduz</City><PostCode>9490</PostCode></Office>
  </Company>
</Register>
