<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <pattern><rule context="Report"><assert id="count" test="@count = count(//Sale)">The count is wrong.</assert></rule></pattern>
</schema>
