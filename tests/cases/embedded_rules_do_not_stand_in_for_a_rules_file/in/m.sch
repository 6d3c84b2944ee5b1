<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><ns prefix='m' uri='urn:m'/><pattern><rule context='m:math'><assert test='@alt'>alt</assert></rule></pattern></schema>
