<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>MSG-2027-001-1-1</MsgId>
      <CreDtTm>2027-03-01T09:30:00Z</CreDtTm>
      <NbOfTxs>5</NbOfTxs>
      <CtrlSum>1760.40</CtrlSum>
      <InitgPty>
        <Nm>Eastmere Holding</Nm>
      </InitgPty>
    </GrpHdr>
    <PmtInf>
      <PmtInfId>MSG-2027-001-1-1-1</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>2</NbOfTxs>
      <CtrlSum>1670.20</CtrlSum>
      <PmtTpInf>
        <SvcLvl>
          <Cd>SEPA</Cd>
        </SvcLvl>
      </PmtTpInf>
      <ReqdExctnDt>
        <Dt>2027-03-15</Dt>
      </ReqdExctnDt>
      <Dbtr>
        <Nm>Eastmere Mill GmbH</Nm>
      </Dbtr>
      <DbtrAcct>
        <Id>
          <IBAN>DE70999900000000001001</IBAN>
        </Id>
      </DbtrAcct>
      <DbtrAgt>
        <FinInstnId>
          <BICFI>TESTDEXXXXX</BICFI>
        </FinInstnId>
      </DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>P-001</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">1250.00</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Korn und Saat KG</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>DE36999900000000002001</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice 4471</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>P-005</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">420.20</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Transport de Wit</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>NL87TEST0000002005</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Freight 5520</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
    </PmtInf>
    <PmtInf>
      <PmtInfId>MSG-2027-001-1-1-2</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>1</NbOfTxs>
      <CtrlSum>89.90</CtrlSum>
      <PmtTpInf>
        <SvcLvl>
          <Cd>SEPA</Cd>
        </SvcLvl>
      </PmtTpInf>
      <ReqdExctnDt>
        <Dt>2027-03-15</Dt>
      </ReqdExctnDt>
      <Dbtr>
        <Nm>Eastmere Shop GmbH</Nm>
      </Dbtr>
      <DbtrAcct>
        <Id>
          <IBAN>DE43999900000000001002</IBAN>
        </Id>
      </DbtrAcct>
      <DbtrAgt>
        <FinInstnId>
          <BICFI>TESTDEXXXXX</BICFI>
        </FinInstnId>
      </DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>P-002</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">89.90</InstdAmt>
        </Amt>
        <CdtrAgt>
          <FinInstnId>
            <BICFI>TESTATXX</BICFI>
          </FinInstnId>
        </CdtrAgt>
        <Cdtr>
          <Nm>Papierhaus Lenz</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>AT579999000000002002</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice 27-018</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
    </PmtInf>
    <PmtInf>
      <PmtInfId>MSG-2027-001-1-1-3</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>2</NbOfTxs>
      <CtrlSum>0.30</CtrlSum>
      <PmtTpInf>
        <SvcLvl>
          <Cd>SEPA</Cd>
        </SvcLvl>
      </PmtTpInf>
      <ReqdExctnDt>
        <Dt>2027-03-31</Dt>
      </ReqdExctnDt>
      <Dbtr>
        <Nm>Eastmere Mill GmbH</Nm>
      </Dbtr>
      <DbtrAcct>
        <Id>
          <IBAN>DE70999900000000001001</IBAN>
        </Id>
      </DbtrAcct>
      <DbtrAgt>
        <FinInstnId>
          <BICFI>TESTDEXXXXX</BICFI>
        </FinInstnId>
      </DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>P-004</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">0.10</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Werkstatt Ohm</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>DE52999900000000002004</IBAN>
          </Id>
        </CdtrAcct>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>P-007</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">0.20</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Korn und Saat KG</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>DE36999900000000002001</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Rest of invoice 4402</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
    </PmtInf>
  </CstmrCdtTrfInitn>
</Document>
