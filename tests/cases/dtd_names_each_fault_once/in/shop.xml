<!DOCTYPE shop SYSTEM "shop.dtd">
<shop version="1" xmlns:x="urn:x">
  <name>Corner <em>shop</em></name>
  <item id="a" like=" b  z "><title>Cup</title><price>2</price><picture file="cup"/></item>
  <item id="b" unit="boxx"><price>2</price><title>Plate</title></item>
  <item id="a" code="x y"><title>Bowl</title></item>
  <item Id="d"><titel>Jug</titel><price>9</price></item>
  <item id="5">cheap <title>Fork</title><price>1</price><picture file="fork"/></item>
  <note><bold>Closed <i>today</i></bold></note>
</shop>
