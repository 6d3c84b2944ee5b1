<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <pattern><rule context="Sales"><assert id="some" test="Sale">There is no sale.</assert></rule></pattern>
</schema>
