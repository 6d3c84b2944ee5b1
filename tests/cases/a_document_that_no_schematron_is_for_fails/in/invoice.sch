<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2">
  <ns prefix="i" uri="urn:example:invoice"/>
  <ns prefix="c" uri="urn:example:components"/>
  <pattern>
    <rule context="/i:Invoice"><assert id="number" test="c:ID">An invoice has a number.</assert></rule>
    <rule context="c:Line"><assert id="amount" test="c:Amount">A line has an amount.</assert></rule>
    <rule context="//*[ends-with(name(), 'Amount')]"><assert id="currency" test="@currency"/></rule>
  </pattern>
</schema>
