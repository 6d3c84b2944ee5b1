"""Each check of a rules file by itself, with no XSD; and Schematron on one large file."""

from collections.abc import Mapping
from functools import partial

from ..data.items import items
from ..data.orders import orders
from ..job import Case, Job
from ..store import Store
from .flows import ORDERS

RULES: dict[str, Mapping[str, object]] = {
    "required": {"field": "Name", "required": True},
    "length": {"field": "Code", "length": 5},
    "regex": {"field": "Code", "regex": "[A-Z][0-9]{4}"},
    "one-of": {"field": "Code", "one-of": {"file": "codes.csv", "column": "code"}},
    "range": {"field": "Net", "range": {"min": 0, "max": 1000}},
    "type": {"field": "Day", "type": "date"},
    "checksum-iban": {"field": "Iban", "checksum": "iban"},
    "checksum-luhn": {"field": "Card", "checksum": "luhn"},
    "checksum-gtin": {"field": "Gtin", "checksum": "gtin"},
    "unique": {"field": "@id", "unique": True},
    "refers-to": {"field": "Code", "refers-to": "/Items/Codes/Known"},
    "equals": {"field": "Gross", "equals": "Net + Tax"},
    "assert": {"assert": "Net + Tax = Gross and Net > 0"},
    "assert-across-records": {"assert": "Code = /Items/Codes/Known"},
}


def rule(name: str, store: Store) -> Job:
    data = store.get(items, ORDERS)
    rules = data.yaml(name, {"record": "/Items/Item", "rules": [RULES[name]]})
    return Job(data, f"check items.xml --rules {rules}", (data.facts.sound, data.facts.faulty), exit_code=1)


def schematron(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    rejected = sum(data.facts.faults.get(fault, 0) for fault in ["total", "email", "postcode"])
    arguments = "check dirty.xml --rules orders.sch --record /OrderBatch/Order --max-rejects 100%"
    return Job(data, arguments, (data.facts.records - rejected, rejected))


CASES: dict[str, Case] = {name: partial(rule, name) for name in RULES} | {"schematron": schematron}
