<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <pattern><rule context="a"><report test="true()"><value-of select="file-base64(.)"/></report></rule></pattern>
</schema>
