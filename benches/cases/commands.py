"""Each command and its modes, and the library."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from ..data.invoices import invoices
from ..data.orders import documents, orders, small_files
from ..job import Case, Job, holds
from ..store import PROJECT, Store
from .flows import CHECKS, ORDERS, check_orders, run_batch

FIELDS = "--field order=../@id --field date=../Date --field sku=Sku --field quantity=Quantity --field price=Price"


def run(store: Store) -> Job:
    return run_batch(store.get(orders, ORDERS), "run")


def check_xsd(store: Store) -> Job:
    return Job(store.get(orders, ORDERS), "check clean.xml --xsd orders.xsd", (1, 0))


def check_rules(store: Store) -> Job:
    return check_orders(store.get(orders, ORDERS), "")


def check_small_files(store: Store) -> Job:
    data = store.get(small_files, 5000)
    return Job(data, "check small --xsd orders.xsd", (data.facts.records, 0))


def check_schematron(store: Store) -> Job:
    data = store.get(invoices, 1000)
    return Job(data, f"check invoices --rules {PROJECT}/rules/ubl-invoice.sch", (data.facts.records, 0))


def check_xslt(version: str, store: Store) -> Job:
    def with_version(sheet: Path, copy: Path) -> None:
        copy.write_text(sheet.read_text().replace('version="1.0"', f'version="{version}"'))

    data = store.get(orders, ORDERS // 5)
    sheet = data.derived(f"copy-{version}.xsl", "copy.xsl", with_version)
    counts = holds("valid.xml", "<Order ", data.facts.sound), holds("valid.xml", "<Note>", 0)
    return check_orders(data, f"--xslt {sheet} --valid out/valid.xml", *counts)


def check_column(store: Store) -> Job:
    data = store.get(documents, 50_000)
    arguments = f"check documents.csv --column xml {CHECKS} --max-rejects 100% --valid out/valid.csv"
    return Job(
        data, arguments, (data.facts.sound, data.facts.faulty), [holds("valid.csv", "<Order ", data.facts.sound)]
    )


def extract(output: str, each_row: str, headers: int, store: Store, share: int = 1) -> Job:
    data = store.get(orders, ORDERS // share)
    lines = data.facts.rows - data.facts.faulty_rows - data.facts.sound
    arguments = f"extract clean.xml --record /OrderBatch/Order/Line {FIELDS} {output}"
    return Job(data, arguments, None, [holds("lines.*", each_row, lines + headers)])


def extract_defaults(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    sound = data.facts.sound
    return Job(data, "extract clean.xml -o out/orders.csv", (sound, 0), [holds("orders.csv", "\nORD-", sound)])


def init_tables(store: Store) -> Job:
    arguments = "init --xsd orders.xsd --from orders.csv --from lines.csv out/new"
    return Job(store.get(orders, ORDERS), arguments, None, [holds("new/flow.yaml", "parent: orders", 1)])


def init_sample(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    return Job(
        data, "init --from dirty.xml out/new", None, [holds("new/*.csv", "SKU-", data.facts.rows - data.facts.records)]
    )


def infer(inputs: str, store: Store) -> Job:
    # Only the values tell that a quantity is a whole number.
    count = holds("inferred.xsd", 'uantity" type="xs:integer"', 1)
    return Job(store.get(orders, ORDERS), f"infer {inputs} -o out/inferred.xsd", None, [count])


def library_run(store: Store) -> Job:
    return replace(run(store), through_library=True)


def library_check(store: Store) -> Job:
    return replace(check_rules(store), arguments="check orders.xsd orders.rules.yaml dirty.xml", through_library=True)


def library_calls(store: Store) -> Job:
    """A call for each file."""
    data = store.get(small_files, 1000)
    return Job(
        data, "check orders.xsd orders.rules.yaml small/*.xml", (5 * data.facts.records, 0), through_library=True
    )


CASES: dict[str, Case] = {
    "run": run,
    "check-xsd": check_xsd,
    "check-rules": check_rules,
    "check-small-files": check_small_files,
    "check-schematron": check_schematron,
    "check-xslt-1": partial(check_xslt, "1.0"),
    "check-xslt-3": partial(check_xslt, "3.0"),
    "check-column": check_column,
    "extract-csv": partial(extract, "-o out/lines.csv", "\n", 1),
    "extract-tsv": partial(extract, "-o out/lines.tsv", "\n", 1),
    "extract-jsonl": partial(extract, "-o out/lines.jsonl", "\n", 0),
    "extract-xlsx": partial(extract, "-o out/lines.xlsx", "<row ", 1),
    "extract-terminal": partial(extract, "> out/lines.txt", "| ORD-", 0, share=5),
    "extract-defaults": extract_defaults,
    "init-tables": init_tables,
    "init-sample": init_sample,
    "infer-xml": partial(infer, "clean.xml"),
    "infer-tables": partial(infer, "orders.csv lines.csv"),
    "library-run": library_run,
    "library-check": library_check,
    "library-calls": library_calls,
}
