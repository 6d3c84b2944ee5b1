<?xml version="1.0" encoding="UTF-8"?>
<AuditFile>
  <MasterFiles>
    <Supplier>
      <SupplierID>C1</SupplierID>
      <CompanyName>Korn und Saat</CompanyName>
      <City>Bonn</City>
    </Supplier>
    <Supplier>
      <SupplierID>C2</SupplierID>
      <CompanyName>Lund Marine</CompanyName>
      <City>Oslo</City>
    </Supplier>
  </MasterFiles>
</AuditFile>
