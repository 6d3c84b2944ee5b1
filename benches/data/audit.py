"""audit.xml, in the shape of a SAF-T file: master data, then invoices that refer to it by key.

One invoice in 1,000 names a customer that is not there, and the first one always does.
"""

from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

from .facts import Facts
from .values import NAMES, date, money


def audit(folder: Path, count: int, rng: Random) -> Facts:
    facts, masters = Facts(), count // 10 + 1
    with (folder / "audit.xml").open("w", encoding="utf-8") as out:
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n<AuditFile xmlns="urn:example:audit:1">\n  <MasterFiles>\n')
        for number in range(masters):
            out.write(
                f"    <Customer>\n      <CustomerID>C{number}</CustomerID>\n"
                f"      <Name>{escape(rng.choice(NAMES))}</Name>\n    </Customer>\n"
            )
        for number in range(masters):
            out.write(
                f"    <Product>\n      <ProductCode>P{number}</ProductCode>\n"
                f"      <Name>Article {number}</Name>\n    </Product>\n"
            )
        out.write("  </MasterFiles>\n  <SourceDocuments>\n    <SalesInvoices>\n")
        for number in range(count):
            fault = None if number % 1000 else "customer"
            facts.add(fault=fault)
            out.write(
                f"      <Invoice>\n        <InvoiceNo>FT 2026/{number}</InvoiceNo>\n"
                f"        <InvoiceDate>{date(rng)}</InvoiceDate>\n"
                f"        <CustomerID>C{masters if fault else rng.randrange(masters)}</CustomerID>\n"
            )
            for line in range(1, rng.randint(1, 4) + 1):
                out.write(
                    f"        <Line>\n          <LineNumber>{line}</LineNumber>\n"
                    f"          <ProductCode>P{rng.randrange(masters)}</ProductCode>\n"
                    f"          <Quantity>{rng.randint(1, 9)}</Quantity>\n"
                    f"          <CreditAmount>{money(rng.randint(50, 99999))}</CreditAmount>\n        </Line>\n"
                )
            out.write("      </Invoice>\n")
        out.write("    </SalesInvoices>\n  </SourceDocuments>\n</AuditFile>\n")
    facts.xml_bytes = (folder / "audit.xml").stat().st_size
    return facts
