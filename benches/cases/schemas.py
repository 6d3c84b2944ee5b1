"""The large file of orders against each kind of schema beside XSD 1.0."""

from functools import partial
from pathlib import Path

from ..data.orders import orders
from ..job import Case, Job
from ..store import Store
from .flows import ORDERS


def given(flags: str, store: Store) -> Job:
    return Job(store.get(orders, ORDERS), f"check clean.xml {flags}", (1, 0))


def own_dtd(store: Store) -> Job:
    def add_doctype(source: Path, copy: Path) -> None:
        copy.write_bytes(source.read_bytes().replace(b"?>", b'?><!DOCTYPE OrderBatch SYSTEM "orders.dtd">', 1))

    data = store.get(orders, ORDERS)
    return Job(data, f"check {data.derived('doctype.xml', 'clean.xml', add_doctype)} --dtd", (1, 0))


def assertions(store: Store) -> Job:
    def add_assertion(source: Path, copy: Path) -> None:
        last = '<xs:attribute name="id" type="OrderId" use="required"/>'
        test = '<xs:assert test="Total = sum(Line/(Quantity * Price))" xpathDefaultNamespace="##targetNamespace"/>'
        copy.write_text(source.read_text().replace(last, last + test))

    xsd = store.get(orders, ORDERS).derived("assertions.xsd", "orders.xsd", add_assertion)
    return given(f"--xsd {xsd}", store)


CASES: dict[str, Case] = {
    "dtd": partial(given, "--schema orders.dtd"),
    "own-dtd": own_dtd,
    "relaxng": partial(given, "--schema orders.rnc"),
    "xsd-1.1": partial(given, "--xsd orders.xsd --xsd-version 1.1"),
    "assertions": assertions,
}
