<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet href="a.css"?>
<!DOCTYPE shop
  SYSTEM "shop.dtd">
<?after it?>
<shop>
  <item id="a5" unit="piece">Pan by Smith &amp; Sons</item>
</shop>
