"""The two flows on the orders that the cases vary: one batch with lines, and a document for each order."""

from collections.abc import Mapping

from ..job import Count, Job, holds
from ..store import Data

ORDERS = 150_000
CHECKS = "--xsd orders.xsd --rules orders.rules.yaml"
LINES = {"parent": "orders", "key": "order_id"}

DOCUMENT = """\
<Order xmlns:g="urn:xmlgate" g:each="$orders" id="{order_id}">
  <Date>{date}</Date><Status>{status}</Status>
  <Customer>
    <Name>{name}</Name><Email>{email}</Email><IBAN>{iban}</IBAN>
    <Address><City>{city}</City><PostCode>{post_code}</PostCode><Country>{country}</Country></Address>
  </Customer>
  <Note>{note}</Note><Total currency="{currency}">{total}</Total>
</Order>"""


def batch_flow(data: Data, stem: str, **changes: object) -> str:
    return data.yaml(
        stem,
        {
            "sources": {"orders": "orders.csv", "lines": {"file": "lines.csv", **LINES}},
            "template": "orders.template.xml",
            "xsd": "orders.xsd",
            "rules": "orders.rules.yaml",
            "max-rejects": "100%",
            "output": {"valid": "out/orders.xml", "rejects": "out/{$source}.rejects.csv"},
            **changes,
        },
    )


def row_totals(data: Data) -> tuple[int, int]:
    return data.facts.rows - data.facts.faulty_rows, data.facts.faulty_rows


def run_batch(data: Data, stem: str, **changes: object) -> Job:
    """For changes that leave the outputs as they are."""
    counts = [holds("*.xml*", "<Order ", data.facts.sound), holds("*.rejects.csv", "\nORD-", data.facts.faulty_rows)]
    return Job(data, f"run {batch_flow(data, stem, **changes)}", row_totals(data), counts)


def document_flow(data: Data, stem: str, source: object, output: Mapping[str, object], **lookups: object) -> str:
    """It rejects the orders whose e-mail address is wrong."""
    rules = data.yaml("email", {"rules": [{"field": "Customer/Email", "regex": r"[^@\s]+@[^@\s]+\.[a-z]+"}]})
    keys = {"sources": {"orders": source, **lookups}, "template": DOCUMENT, "rules": rules, "max-rejects": "100%"}
    return data.yaml(stem, {**keys, "output": output})


def document_totals(data: Data) -> tuple[int, int]:
    rejected = data.facts.faults.get("email", 0)
    return data.facts.records - rejected, rejected


def run_documents(data: Data, arguments: str, *counts: Count) -> Job:
    return Job(data, f"run {arguments}", document_totals(data), counts, has_children=False)


def check_orders(data: Data, arguments: str, *counts: Count) -> Job:
    """Checks every order against the XSD and the rules."""
    totals = (data.facts.sound, data.facts.faulty)
    return Job(data, f"check dirty.xml {CHECKS} {arguments}", totals, counts, int(data.facts.faulty > 0))
