<AuditFile xmlns:g="urn:xmlgate">
  <MasterFiles>
    <!-- optional: Customer* -->
    <Supplier g:each="$firms">  <!-- 0 or more -->
      <SupplierID>{id}</SupplierID>  <!-- string -->
      <CompanyName>{name}</CompanyName>  <!-- string -->
      <City>{city}</City>  <!-- optional, string -->
    </Supplier>
  </MasterFiles>
  <!-- optional: SalesInvoices -->
</AuditFile>
