<schema xmlns="http://purl.oclc.org/dsdl/schematron">
  <phase id="small"><active pattern="most"/></phase>
  <pattern id="most"><rule context="n"><assert id="most" test=". &lt; 10">n is below 10</assert></rule></pattern>
  <pattern id="even"><rule context="n"><assert id="even" test=". mod 2 = 0">n is even</assert></rule></pattern>
</schema>
