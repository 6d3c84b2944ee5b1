<Invoice xmlns="urn:oasis:names:specification:ubl:schema:xsd:Invoice-2"
         xmlns:cac="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
         xmlns:cbc="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2"
         xmlns:g="urn:xmlgate" g:each="$lines" g:group-by="invoice">
  <cbc:CustomizationID>urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:billing:3.0</cbc:CustomizationID>
  <cbc:ProfileID>urn:fdc:peppol.eu:2017:poacc:billing:01:1.0</cbc:ProfileID>
  <cbc:ID>{invoice}</cbc:ID>
  <cbc:IssueDate>{issued}</cbc:IssueDate>
  <cbc:DueDate>{due}</cbc:DueDate>
  <cbc:InvoiceTypeCode>380</cbc:InvoiceTypeCode>
  <cbc:DocumentCurrencyCode>{$currency}</cbc:DocumentCurrencyCode>
  <cbc:BuyerReference>{reference}</cbc:BuyerReference>
  <cac:AdditionalDocumentReference g:if="pdf">
    <cbc:ID>{invoice}</cbc:ID>
    <cac:Attachment>
      <cbc:EmbeddedDocumentBinaryObject mimeCode="application/pdf" filename="{invoice}.pdf">
        {file-base64(pdf)}
      </cbc:EmbeddedDocumentBinaryObject>
    </cac:Attachment>
  </cac:AdditionalDocumentReference>
  <cac:AccountingSupplierParty><g:include href="party.xml" g:each="$seller"/></cac:AccountingSupplierParty>
  <cac:AccountingCustomerParty><g:include href="party.xml" g:each="$buyers"/></cac:AccountingCustomerParty>
  <cac:PaymentMeans>
    <cbc:PaymentMeansCode>58</cbc:PaymentMeansCode>
    <cbc:PaymentID>{invoice}</cbc:PaymentID>
    <cac:PayeeFinancialAccount><cbc:ID>{$seller/iban}</cbc:ID></cac:PayeeFinancialAccount>
  </cac:PaymentMeans>
  <!-- VAT is rounded once for each rate, not for each line. A loop over this one value makes it the "." inside. -->
  <cac:TaxTotal g:each="sum(for $rate in distinct-values($lines/rate)
                            return round(sum($lines[rate = $rate]/amount) * $rate div 100, 2, 'half-away-from-zero'))">
    <cbc:TaxAmount currencyID="{$currency}">{.}</cbc:TaxAmount>
    <cac:TaxSubtotal g:each="$lines" g:group-by="rate" g:sort-by="rate">
      <cbc:TaxableAmount currencyID="{$currency}">{sum($lines/amount)}</cbc:TaxableAmount>
      <cbc:TaxAmount currencyID="{$currency}">{round(sum($lines/amount) * rate div 100, 2, 'half-away-from-zero')}</cbc:TaxAmount>
      <cac:TaxCategory>
        <cbc:ID>S</cbc:ID>
        <cbc:Percent>{rate}</cbc:Percent>
        <cac:TaxScheme><cbc:ID>VAT</cbc:ID></cac:TaxScheme>
      </cac:TaxCategory>
    </cac:TaxSubtotal>
  </cac:TaxTotal>
  <cac:LegalMonetaryTotal
      g:each="sum($lines/amount)
              + sum(for $rate in distinct-values($lines/rate)
                    return round(sum($lines[rate = $rate]/amount) * $rate div 100, 2, 'half-away-from-zero'))">
    <cbc:LineExtensionAmount currencyID="{$currency}">{sum($lines/amount)}</cbc:LineExtensionAmount>
    <cbc:TaxExclusiveAmount currencyID="{$currency}">{sum($lines/amount)}</cbc:TaxExclusiveAmount>
    <cbc:TaxInclusiveAmount currencyID="{$currency}">{.}</cbc:TaxInclusiveAmount>
    <cbc:PayableAmount currencyID="{$currency}">{.}</cbc:PayableAmount>
  </cac:LegalMonetaryTotal>
  <cac:InvoiceLine g:each="$lines">
    <cbc:ID>{position()}</cbc:ID>
    <cbc:InvoicedQuantity unitCode="{unit}">{quantity}</cbc:InvoicedQuantity>
    <cbc:LineExtensionAmount currencyID="{$currency}">{amount}</cbc:LineExtensionAmount>
    <cac:Item>
      <cbc:Name>{item}</cbc:Name>
      <cac:ClassifiedTaxCategory>
        <cbc:ID>S</cbc:ID>
        <cbc:Percent>{rate}</cbc:Percent>
        <cac:TaxScheme><cbc:ID>VAT</cbc:ID></cac:TaxScheme>
      </cac:ClassifiedTaxCategory>
    </cac:Item>
    <cac:Price><cbc:PriceAmount currencyID="{$currency}">{price}</cbc:PriceAmount></cac:Price>
  </cac:InvoiceLine>
</Invoice>
