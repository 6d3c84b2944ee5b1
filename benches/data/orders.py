"""Orders with their lines: the main workload.

orders.csv and lines.csv are the sources, dirty.xml has every order, and clean.xml has the sound ones.
"""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from random import Random
from xml.sax.saxutils import escape

from .facts import Facts
from .tables import csv_file
from .values import NAMES, date, money

CITIES = [("Antwerp", "BE"), ("Köln", "DE"), ("Lyon", "FR"), ("Århus", "DK")]
NOTES = ["", "", "", "Leave at <reception>", 'Ring "twice"']
XSD_FAULTS = ["date", "status", "quantity"]
FAULTS = [*XSD_FAULTS, "email", "postcode", "total"]
TAIL = "</OrderBatch>\n"


@dataclass
class Order:
    fields: dict[str, str]
    lines: list[tuple[str, str, str]]
    cents: int
    fault: str | None

    def xml(self) -> str:
        f = self.fields
        note = f"    <Note>{escape(f['note'])}</Note>\n" if f["note"] else ""
        lines = "".join(
            f'    <Line no="{no}">\n      <Sku>{sku}</Sku>\n      <Quantity>{quantity}</Quantity>\n'
            f"      <Price>{price}</Price>\n    </Line>\n"
            for no, (sku, quantity, price) in enumerate(self.lines, 1)
        )
        return (
            f'  <Order id="{f["order_id"]}">\n    <Date>{f["date"]}</Date>\n    <Status>{f["status"]}</Status>\n'
            f"    <Customer>\n      <Name>{escape(f['name'])}</Name>\n      <Email>{f['email']}</Email>\n"
            f"      <IBAN>{f['iban']}</IBAN>\n      <Address>\n        <City>{f['city']}</City>\n"
            f"        <PostCode>{f['post_code']}</PostCode>\n        <Country>{f['country']}</Country>\n"
            f"      </Address>\n    </Customer>\n{note}"
            f'    <Total currency="{f["currency"]}">{f["total"]}</Total>\n{lines}  </Order>\n'
        )


def make_order(number: int, rng: Random, fault_rate: float) -> Order:
    items = [(rng.randrange(10**6), rng.randint(1, 9), rng.randint(50, 99999)) for _ in range(rng.randint(1, 4))]
    fault = rng.choice(FAULTS) if rng.random() < fault_rate else None
    if fault == "quantity":
        items[-1] = (items[-1][0], 0, items[-1][2])
    cents = sum(quantity * price for _, quantity, price in items) + (fault == "total")
    city, country = rng.choice(CITIES)
    fields = {
        "order_id": f"ORD-{number:09}",
        "date": "2026-02-30" if fault == "date" else date(rng),
        "status": "LOST" if fault == "status" else rng.choice(["NEW", "PAID", "SHIPPED"]),
        "name": rng.choice(NAMES),
        "email": f"user{number}.example.com" if fault == "email" else f"user{number}@example.com",
        "iban": f"DE{rng.randrange(10**20):020}",
        "city": city,
        "post_code": "123" if fault == "postcode" else f"{rng.randrange(10**5):05}",
        "country": country,
        "note": rng.choice(NOTES),
        "currency": "EUR",
        "total": money(cents),
    }
    lines = [(f"SKU-{sku:06}", str(quantity), money(price)) for sku, quantity, price in items]
    return Order(fields, lines, cents, fault)


def head(count: int, cents: int) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<OrderBatch xmlns="urn:example:orders:1">\n  <Header>\n'
        f"    <BatchId>B1</BatchId>\n    <OrderCount>{count}</OrderCount>\n"
        f"    <ControlSum>{money(cents)}</ControlSum>\n  </Header>\n"
    )


def batch(orders: list[Order]) -> str:
    return head(len(orders), sum(order.cents for order in orders)) + "".join(map(Order.xml, orders)) + TAIL


def orders(folder: Path, count: int, rng: Random, fault_rate: float = 0.01) -> Facts:
    facts, all_cents, sound_cents = Facts(), 0, 0
    with (
        csv_file(folder / "orders.csv", make_order(0, Random(), 0).fields) as write_order,
        csv_file(folder / "lines.csv", ["order_id", "no", "sku", "quantity", "price"]) as write_line,
        tempfile.TemporaryFile(dir=folder) as dirty,
        tempfile.TemporaryFile(dir=folder) as clean,
    ):
        for number in range(1, count + 1):
            order = make_order(number, rng, fault_rate)
            facts.add(1 + len(order.lines), order.fault)
            write_order(order.fields.values())
            for no, line in enumerate(order.lines, 1):
                write_line((order.fields["order_id"], no, *line))
            xml = order.xml().encode()
            facts.xml_bytes += dirty.write(xml)
            facts.child_bytes += len(xml) - xml.index(b"    <Line ") - len("  </Order>\n")
            all_cents += order.cents
            if not order.fault:
                clean.write(xml)
                sound_cents += order.cents
        # The totals stand before the orders, and are known only now.
        for name, start, body in [
            ("dirty", head(count, all_cents), dirty),
            ("clean", head(facts.sound, sound_cents), clean),
        ]:
            with (folder / f"{name}.xml").open("wb") as out:
                out.write(start.encode())
                body.seek(0)
                shutil.copyfileobj(body, out)
                out.write(TAIL.encode())
    return facts


def failing_orders(folder: Path, count: int, rng: Random) -> Facts:
    return orders(folder, count, rng, fault_rate=1)


def small_files(folder: Path, count: int, rng: Random) -> Facts:
    """small/ has that many sound batches of five orders."""
    (folder / "small").mkdir()
    facts = Facts(records=count)
    for number in range(count):
        text = batch([make_order(5 * number + place, rng, 0) for place in range(5)])
        facts.xml_bytes += (folder / "small" / f"{number:05}.xml").write_bytes(text.encode())
    return facts


def documents(folder: Path, count: int, rng: Random) -> Facts:
    """documents.csv has a batch of one order in each row."""
    facts = Facts()
    with csv_file(folder / "documents.csv", ["id", "xml"]) as write:
        for number in range(count):
            order = make_order(number, rng, 0.01)
            text = batch([order])
            write((number, text))
            facts.add(fault=order.fault)
            facts.xml_bytes += len(text.encode())
    return facts
