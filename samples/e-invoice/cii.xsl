<?xml version="1.0" encoding="UTF-8"?>
<!-- Two house rules for CII, in the form of compiled Schematron. They are not EN 16931. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
                xmlns:svrl="http://purl.oclc.org/dsdl/svrl"
                xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
                xmlns:ram="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100">
  <xsl:template match="/">
    <svrl:schematron-output>
      <svrl:active-pattern id="head"/>
      <xsl:apply-templates mode="head"/>
    </svrl:schematron-output>
  </xsl:template>

  <xsl:template match="/rsm:CrossIndustryInvoice" mode="head">
    <svrl:fired-rule context="/rsm:CrossIndustryInvoice"/>
    <xsl:if test="not(rsm:ExchangedDocument/ram:ID)">
      <svrl:failed-assert id="number" flag="fatal" test="rsm:ExchangedDocument/ram:ID" location="/{name()}">
        <svrl:text>An invoice must have a number.</svrl:text>
      </svrl:failed-assert>
    </xsl:if>
    <xsl:if test="not(rsm:ExchangedDocument/ram:IncludedNote)">
      <svrl:failed-assert id="note" flag="warning" test="rsm:ExchangedDocument/ram:IncludedNote" location="/{name()}">
        <svrl:text>An invoice should have a note.</svrl:text>
      </svrl:failed-assert>
    </xsl:if>
  </xsl:template>

  <xsl:template match="text()" mode="head"/>
</xsl:stylesheet>
