<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet href="a.css"?>
<!DOCTYPE shop
  SYSTEM "shop.dtd">
<?after it?>
<shop>
  <item id="a1" unit="box">Cup by Smith &amp; Sons</item>
  <item id="a4">Bowl by Smith &amp; Sons</item>
</shop>
