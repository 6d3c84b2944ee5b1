<?xml version="1.0"?>
<!DOCTYPE shop [
<!ELEMENT shop (item*)>
<!ELEMENT item (#PCDATA)>
<!ATTLIST item id ID #REQUIRED unit (piece | box) "piece">
<!ENTITY maker "Smith &amp; Sons">
]>
<shop>
  <item id="z">Old</item>
  <item id="a1" unit="box">Cup by Smith &amp; Sons</item>
</shop>
