<?xml version="1.0" encoding="UTF-8"?>
<AuditFile>
  <MasterFiles>
    <Customer>
      <CustomerID>C1</CustomerID>
      <CompanyName>Korn und Saat</CompanyName>
      <City>Bonn</City>
    </Customer>
    <Customer>
      <CustomerID>C2</CustomerID>
      <CompanyName>Lund Marine</CompanyName>
      <City>Oslo</City>
    </Customer>
  </MasterFiles>
  <SalesInvoices>
    <Invoice>
      <InvoiceNo>F1</InvoiceNo>
      <InvoiceDate>2027-01-02</InvoiceDate>
      <CustomerID>C1</CustomerID>
      <GrossTotal>12.30</GrossTotal>
    </Invoice>
    <Invoice>
      <InvoiceNo>F2</InvoiceNo>
      <InvoiceDate>2027-01-03</InvoiceDate>
      <CustomerID>C1</CustomerID>
      <GrossTotal>5.00</GrossTotal>
    </Invoice>
    <Invoice>
      <InvoiceNo>F3</InvoiceNo>
      <InvoiceDate>2027-01-03</InvoiceDate>
      <CustomerID>C2</CustomerID>
      <GrossTotal>7.00</GrossTotal>
    </Invoice>
  </SalesInvoices>
</AuditFile>
