<shop xmlns:g="urn:xmlgate">
  <item g:each="$items" no="{No}">  <!-- 1 or more; @no: string -->
    <name>{Name}</name>  <!-- string -->
  </item>
</shop>
