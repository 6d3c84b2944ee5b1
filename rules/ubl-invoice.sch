<?xml version="1.0" encoding="UTF-8"?>
<schema xmlns="http://purl.oclc.org/dsdl/schematron" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
        queryBinding="xslt2">
  <title>House rules for UBL invoices</title>
  <p>A few checks that show the form. They are not EN 16931, whose official rules can run beside them.</p>
  <ns prefix="ubl" uri="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"/>
  <ns prefix="cac" uri="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"/>
  <ns prefix="cbc" uri="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2"/>
  <ns prefix="xs" uri="http://www.w3.org/2001/XMLSchema"/>
  <ns prefix="house" uri="urn:example:house-rules"/>

  <phase id="sums"><active pattern="amounts"/></phase>

  <let name="units" value="('H87', 'HUR', 'DAY', 'KGM', 'LTR', 'MTR')"/>

  <xsl:function name="house:cents" as="xs:decimal?">
    <xsl:param name="amount" as="xs:decimal?"/>
    <!-- A half goes away from zero, so that a credit is the exact opposite of its invoice. -->
    <xsl:sequence select="round(abs($amount) * 100) div (if ($amount lt 0) then -100 else 100)"/>
  </xsl:function>

  <pattern id="content">
    <rule context="ubl:Invoice">
      <assert id="due-date" test="not(cbc:DueDate) or xs:date(cbc:DueDate) ge xs:date(cbc:IssueDate)">
        The invoice is due on <value-of select="cbc:DueDate"/>, before it is issued on <value-of select="cbc:IssueDate"/>.
      </assert>
      <assert id="buyer-reference" flag="warning" test="cbc:BuyerReference">
        The invoice has no buyer's reference, which public bodies ask for.
      </assert>
    </rule>
    <rule context="cac:PartyTaxScheme/cbc:CompanyID">
      <assert id="vat-id" test="matches(., '^[A-Z]{2}[0-9A-Z]{2,12}$')">
        A VAT number is a country prefix and up to 12 letters or digits, without spaces.
      </assert>
    </rule>
    <rule context="@unitCode">
      <assert id="unit" test=". = $units">The unit must be one of <value-of select="$units"/>.</assert>
    </rule>
  </pattern>

  <pattern id="amounts">
    <rule context="cac:InvoiceLine">
      <assert id="price" test="cac:Price/cbc:PriceAmount >= 0">A price must not be negative.</assert>
      <assert id="line-amount" test="xs:decimal(cbc:LineExtensionAmount)
                                     = house:cents(xs:decimal(cbc:InvoicedQuantity) * xs:decimal(cac:Price/cbc:PriceAmount))">
        The amount of a line must be its quantity times its price, rounded to cents.
      </assert>
    </rule>
    <rule context="cac:TaxSubtotal">
      <let name="rate" value="xs:decimal(cac:TaxCategory/cbc:Percent)"/>
      <let name="base" value="sum(/*/cac:InvoiceLine[cac:Item/cac:ClassifiedTaxCategory/xs:decimal(cbc:Percent) = $rate]
                                  /xs:decimal(cbc:LineExtensionAmount))"/>
      <assert id="vat-base" test="xs:decimal(cbc:TaxableAmount) = $base">
        The lines at <value-of select="$rate"/>% add up to <value-of select="$base"/>.
      </assert>
      <assert id="vat-amount" test="xs:decimal(cbc:TaxAmount) = house:cents($base * $rate div 100)">
        The VAT at <value-of select="$rate"/>% is <value-of select="house:cents($base * $rate div 100)"/>.
      </assert>
    </rule>
    <rule context="cac:LegalMonetaryTotal">
      <let name="gross" value="sum(../cac:TaxTotal/cac:TaxSubtotal/(cbc:TaxableAmount | cbc:TaxAmount)/xs:decimal(.))"/>
      <assert id="payable" test="xs:decimal(cbc:PayableAmount) = $gross">
        The lines and their VAT add up to <value-of select="$gross"/>.
      </assert>
    </rule>
  </pattern>
</schema>
