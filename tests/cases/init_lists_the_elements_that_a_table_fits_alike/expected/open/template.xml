<AuditFile xmlns:g="urn:xmlgate">
  <MasterFiles>
    <!-- optional: Customer*, Supplier* -->
  </MasterFiles>
  <!-- optional: SalesInvoices -->
</AuditFile>
