<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE shop [
<!ELEMENT shop (item*)>
<!ELEMENT item (#PCDATA)>
<!ATTLIST item id ID #REQUIRED unit (piece | box) "piece">
<!ENTITY maker "Smith &amp; Sons">
]>
<shop>
  <item id="a1" unit="box">Cup by Smith &amp; Sons</item>
  <item id="a2" unit="box">Plate by Smith &amp; Sons</item>
  <item id="a4" unit="box"/>
</shop>
