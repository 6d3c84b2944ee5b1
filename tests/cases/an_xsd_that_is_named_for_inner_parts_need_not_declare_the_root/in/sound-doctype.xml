<!DOCTYPE a [<!ELEMENT a EMPTY><!ATTLIST a xmlns:xsi CDATA #IMPLIED xsi:schemaLocation CDATA #IMPLIED>]><a xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation='urn:x x.xsd'/>
