"""Sound SEPA payments: payments.csv with debtors.csv, and payments.xml, a pain.001 with a batch for each debtor."""

from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

from .facts import Facts
from .tables import csv_file
from .values import NAMES, iban, money

DEBTORS = ["MILL", "SHOP", "YARD"]


def transfer(reference: str, creditor: str, account: str, cents: int, purpose: str) -> str:
    return f"""\
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>{reference}</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">{money(cents)}</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>{escape(creditor)}</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>{account}</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>{purpose}</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
"""


def payments(folder: Path, count: int, rng: Random) -> Facts:
    accounts = {debtor: iban(rng) for debtor in DEBTORS}
    with csv_file(folder / "debtors.csv", ["code", "name", "iban", "bic"]) as write:
        for debtor, account in accounts.items():
            write((debtor, debtor.title(), account, "TESTDEXXXXX"))

    batches: dict[str, list[str]] = {debtor: [] for debtor in DEBTORS}
    sums = dict.fromkeys(DEBTORS, 0)
    header = ["id", "debtor", "date", "creditor", "iban", "bic", "amount", "purpose"]
    with csv_file(folder / "payments.csv", header) as write:
        for number in range(count):
            # The debtors take turns, so that grouping has work to do.
            debtor, creditor, account = DEBTORS[number % len(DEBTORS)], rng.choice(NAMES), iban(rng)
            reference, cents, purpose = f"P-{number:09}", rng.randint(1, 999999), f"Invoice {rng.randrange(10**6)}"
            write((reference, debtor, "15.03.2027", creditor, account, "", money(cents).replace(".", ","), purpose))
            batches[debtor].append(transfer(reference, creditor, account, cents, purpose))
            sums[debtor] += cents

    with (folder / "payments.xml").open("w", encoding="utf-8") as out:
        out.write(f"""\
<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>M1</MsgId><CreDtTm>2027-03-01T09:30:00Z</CreDtTm>
      <NbOfTxs>{count}</NbOfTxs><CtrlSum>{money(sum(sums.values()))}</CtrlSum>
      <InitgPty><Nm>Eastmere Holding</Nm></InitgPty>
    </GrpHdr>
""")
        for debtor, transfers in batches.items():
            out.write(f"""\
    <PmtInf>
      <PmtInfId>{debtor}</PmtInfId><PmtMtd>TRF</PmtMtd>
      <NbOfTxs>{len(transfers)}</NbOfTxs><CtrlSum>{money(sums[debtor])}</CtrlSum>
      <PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
      <ReqdExctnDt><Dt>2027-03-15</Dt></ReqdExctnDt>
      <Dbtr><Nm>{debtor.title()}</Nm></Dbtr>
      <DbtrAcct><Id><IBAN>{accounts[debtor]}</IBAN></Id></DbtrAcct>
      <DbtrAgt><FinInstnId><BICFI>TESTDEXXXXX</BICFI></FinInstnId></DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
""")
            out.writelines(transfers)
            out.write("    </PmtInf>\n")
        out.write("  </CstmrCdtTrfInitn>\n</Document>\n")
    return Facts(records=count, rows=count + len(DEBTORS), xml_bytes=(folder / "payments.xml").stat().st_size)
