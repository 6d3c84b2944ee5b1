<list xmlns:l="urn:links" xmlns:g="urn:xmlgate">
  <item g:each="$item" unit="{unit}" l:type="{type}">{item}</item>
</list>
