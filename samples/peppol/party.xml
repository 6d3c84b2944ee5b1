<!-- The seller or the buyer, whose tables have the same columns. 9925 is the scheme of Belgian VAT numbers. -->
<cac:Party>
  <cbc:EndpointID schemeID="9925">{vat_id}</cbc:EndpointID>
  <cac:PostalAddress>
    <cbc:StreetName>{street}</cbc:StreetName>
    <cbc:CityName>{city}</cbc:CityName>
    <cbc:PostalZone>{postcode}</cbc:PostalZone>
    <cac:Country><cbc:IdentificationCode>{country}</cbc:IdentificationCode></cac:Country>
  </cac:PostalAddress>
  <cac:PartyTaxScheme>
    <cbc:CompanyID>{vat_id}</cbc:CompanyID>
    <cac:TaxScheme><cbc:ID>VAT</cbc:ID></cac:TaxScheme>
  </cac:PartyTaxScheme>
  <cac:PartyLegalEntity><cbc:RegistrationName>{name}</cbc:RegistrationName></cac:PartyLegalEntity>
</cac:Party>
