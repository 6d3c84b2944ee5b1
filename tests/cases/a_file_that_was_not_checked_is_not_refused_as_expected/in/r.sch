<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><ns prefix='m' uri='urn:typo'/><pattern><rule context='m:a'><assert id='A' test='@a'>a</assert></rule></pattern></schema>
