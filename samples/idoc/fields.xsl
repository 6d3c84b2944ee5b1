<?xml version="1.0" encoding="UTF-8"?>
<!-- Turns <Field>NAME=value</Field> into <Field name="NAME">value</Field>. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output encoding="UTF-8"/>

  <xsl:template match="@* | node()">
    <xsl:copy><xsl:apply-templates select="@* | node()"/></xsl:copy>
  </xsl:template>

  <xsl:template match="Field[contains(., '=')]">
    <Field name="{substring-before(., '=')}"><xsl:value-of select="substring-after(., '=')"/></Field>
  </xsl:template>
</xsl:stylesheet>
