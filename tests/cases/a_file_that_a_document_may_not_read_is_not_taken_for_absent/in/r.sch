<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern><rule context="a[doc-available('codes.xml')]"><assert id='A' test='@x'>x</assert></rule></pattern></schema>
