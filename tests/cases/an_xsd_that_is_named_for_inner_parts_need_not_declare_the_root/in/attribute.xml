<?xml-model href='a.rng'?>
<a xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation='urn:x x.xsd' xmlns:x='urn:x' x:h='ten'/>
