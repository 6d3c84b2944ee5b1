<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <ns prefix="o" uri="urn:example:orders:1"/>
  <ns prefix="xs" uri="http://www.w3.org/2001/XMLSchema"/>
  <pattern>
    <rule context="o:Order">
      <assert id="total" test="xs:decimal(o:Total) = sum(o:Line/(xs:decimal(o:Quantity) * xs:decimal(o:Price)))">
        The total must be the sum of the lines.
      </assert>
    </rule>
    <rule context="o:Email">
      <assert id="email" test="matches(., '^[^@\s]+@[^@\s]+\.[a-z]+$')">This is no e-mail address.</assert>
    </rule>
    <rule context="o:PostCode">
      <assert id="postcode" test="string-length(.) = 5">A postcode has five characters.</assert>
    </rule>
  </pattern>
</schema>
