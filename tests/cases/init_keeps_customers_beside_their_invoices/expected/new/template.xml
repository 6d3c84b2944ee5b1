<AuditFile xmlns:g="urn:xmlgate">
  <MasterFiles>
    <Customer g:each="$customers">  <!-- 0 or more -->
      <CustomerID>{customer_id}</CustomerID>  <!-- string -->
      <CompanyName>{name}</CompanyName>  <!-- string -->
      <City>{city}</City>  <!-- optional, string -->
    </Customer>
    <!-- optional: Supplier* -->
  </MasterFiles>
  <SalesInvoices>  <!-- optional -->
    <Invoice g:each="$invoices">  <!-- 1 or more -->
      <InvoiceNo>{invoice_no}</InvoiceNo>  <!-- string -->
      <InvoiceDate>{date}</InvoiceDate>  <!-- date -->
      <CustomerID>{customer_id}</CustomerID>  <!-- string -->
      <!-- optional: City -->
      <GrossTotal>{gross_total}</GrossTotal>  <!-- decimal -->
    </Invoice>
  </SalesInvoices>
</AuditFile>
