"""items.xml has a field for each kind of rule. One item in 100 is wrong in all of them, so each rule must reject."""

from pathlib import Path
from random import Random

from .facts import Facts
from .tables import csv_file
from .values import date, gtin, iban, luhn, money

CODES = [f"C{number:04}" for number in range(1000)]
WRONG = (
    '  <Item id="I0"><Name/><Code>none</Code><Day>2026-02-30</Day><Net>-1.00</Net><Tax>0.00</Tax><Gross>1.00</Gross>'
    "<Iban>DE00000000000000000000</Iban><Card>0000000000000001</Card><Gtin>0000000000001</Gtin></Item>\n"
)


def items(folder: Path, count: int, rng: Random) -> Facts:
    facts = Facts()
    with csv_file(folder / "codes.csv", ["code"]) as write:
        for code in CODES:
            write([code])
    with (folder / "items.xml").open("w", encoding="utf-8") as out:
        out.write(f'<Items count="{count}">\n<Codes>{"".join(f"<Known>{code}</Known>" for code in CODES)}</Codes>\n')
        for number in range(count):
            fault = "all" if number % 100 == 1 else None
            facts.add(fault=fault)
            net, tax = rng.randint(1, 99999), rng.randint(0, 9999)
            out.write(
                WRONG
                if fault
                else f'  <Item id="I{number}"><Name>Article {number}</Name><Code>{rng.choice(CODES)}</Code>'
                f"<Day>{date(rng)}</Day><Net>{money(net)}</Net><Tax>{money(tax)}</Tax><Gross>{money(net + tax)}</Gross>"
                f"<Iban>{iban(rng)}</Iban><Card>{luhn(rng)}</Card><Gtin>{gtin(rng)}</Gtin></Item>\n"
            )
        out.write("</Items>\n")
    facts.xml_bytes = (folder / "items.xml").stat().st_size
    return facts
