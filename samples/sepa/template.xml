<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09" xmlns:g="urn:xmlgate">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>{$message}-{$run}-{$part}</MsgId>
      <CreDtTm>{current-dateTime()}</CreDtTm>
      <NbOfTxs>{count($payments)}</NbOfTxs>
      <CtrlSum>{sum($payments/amount)}</CtrlSum>
      <InitgPty><Nm>{$sender}</Nm></InitgPty>
    </GrpHdr>
    <PmtInf g:each="$payments" g:group-by="debtor, date">
      <PmtInfId>{$message}-{$run}-{$part}-{position()}</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>{count($payments)}</NbOfTxs>
      <CtrlSum>{sum($payments/amount)}</CtrlSum>
      <PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
      <ReqdExctnDt><Dt>{date}</Dt></ReqdExctnDt>
      <Dbtr><Nm>{$debtors/name}</Nm></Dbtr>
      <DbtrAcct><Id><IBAN>{$debtors/iban}</IBAN></Id></DbtrAcct>
      <DbtrAgt><FinInstnId><BICFI>{$debtors/bic}</BICFI></FinInstnId></DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
      <CdtTrfTxInf g:each="$payments" g:record="true">
        <PmtId><EndToEndId>{id}</EndToEndId></PmtId>
        <Amt><InstdAmt Ccy="EUR">{amount}</InstdAmt></Amt>
        <CdtrAgt><FinInstnId><BICFI>{bic}</BICFI></FinInstnId></CdtrAgt>
        <Cdtr><Nm>{creditor}</Nm></Cdtr>
        <CdtrAcct><Id><IBAN>{iban}</IBAN></Id></CdtrAcct>
        <RmtInf><Ustrd>{purpose}</Ustrd></RmtInf>
      </CdtTrfTxInf>
    </PmtInf>
  </CstmrCdtTrfInitn>
</Document>
