<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern><rule context='a'><assert id='A' test='xs:decimal(@a) gt 0'>a</assert></rule></pattern></schema>
