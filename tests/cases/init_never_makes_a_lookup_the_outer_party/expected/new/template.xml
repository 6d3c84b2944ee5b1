<Document xmlns:g="urn:xmlgate">
  <GrpHdr>
    <MsgId>{$GrpHdr_MsgId}</MsgId>  <!-- TODO string -->
    <NbOfTxs>{()}</NbOfTxs>  <!-- TODO integer -->
  </GrpHdr>
  <PmtInf>  <!-- 1 or more -->
    <PmtInfId>{$PmtInf_PmtInfId}</PmtInfId>  <!-- TODO string -->
    <ReqdColltnDt>{$PmtInf_ReqdColltnDt}</ReqdColltnDt>  <!-- TODO date -->
    <Cdtr>
      <!-- optional: Nm -->
    </Cdtr>
    <CdtrAcct>
      <Id>
        <IBAN>{$Id_IBAN}</IBAN>  <!-- TODO string -->
      </Id>
    </CdtrAcct>
    <DrctDbtTxInf g:each="$fees">  <!-- 1 or more -->
      <EndToEndId>{()}</EndToEndId>  <!-- TODO string -->
      <InstdAmt>{Betrag}</InstdAmt>  <!-- decimal -->
      <!-- optional: MndtRltdInf -->
      <Dbtr>
        <!-- optional: Nm -->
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
