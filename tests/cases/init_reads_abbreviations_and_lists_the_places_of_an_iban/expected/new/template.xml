<Document xmlns:g="urn:xmlgate">
  <GrpHdr>
    <MsgId>{$GrpHdr_MsgId}</MsgId>  <!-- TODO string -->
    <NbOfTxs>{()}</NbOfTxs>  <!-- TODO integer -->
  </GrpHdr>
  <PmtInf g:each="$debits" g:group-by="Collection_date">  <!-- 1 or more -->
    <ReqdColltnDt>{Collection_date}</ReqdColltnDt>  <!-- date -->
    <Cdtr>
      <!-- optional: Nm -->
    </Cdtr>
    <CdtrAcct>
      <Id>
        <IBAN>{()}</IBAN>  <!-- TODO string -->
      </Id>
    </CdtrAcct>
    <DrctDbtTxInf g:each="$debits">  <!-- 1 or more -->
      <EndToEndId>{E2E_ID}</EndToEndId>  <!-- string -->
      <InstdAmt>{Amount}</InstdAmt>  <!-- decimal -->
      <MndtRltdInf>  <!-- optional -->
        <MndtId>{Mandate_ID}</MndtId>  <!-- string -->
        <DtOfSgntr>{Mandate_date}</DtOfSgntr>  <!-- optional, date -->
        <!-- optional: FnlColltnDt -->
      </MndtRltdInf>
      <Dbtr>
        <Nm>{Payer_name}</Nm>  <!-- optional, string -->
      </Dbtr>
      <DbtrAcct>
        <Id>
          <IBAN>{()}</IBAN>  <!-- TODO string -->
        </Id>
      </DbtrAcct>
      <!-- optional: UltmtDbtr -->
    </DrctDbtTxInf>
  </PmtInf>
</Document>
