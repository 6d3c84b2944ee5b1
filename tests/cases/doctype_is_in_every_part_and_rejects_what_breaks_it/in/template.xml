<?xml version="1.0"?>
<?xml-stylesheet href="a.css"?>
<!DOCTYPE shop
  SYSTEM "shop.dtd">
<?after it?>
<shop xmlns:g="urn:xmlgate">
  <item g:each="$rows" id="{id}" unit="{unit}">{title} by &maker;</item>
</shop>
