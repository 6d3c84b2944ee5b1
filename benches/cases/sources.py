"""The same rows from each kind of source. The plain CSV files are in command/run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..data.orders import CITIES, documents, orders, small_files
from ..data.tables import CUSTOMER_COLUMNS, as_gzip, as_nested_json, as_zip, json_rows, rows_of, widths_of
from ..job import Case, Job, holds
from ..servers import Broker, MariaDb, Postgres
from ..store import Data, Store
from .flows import CHECKS, LINES, ORDERS, document_flow, document_totals, run_batch, run_documents

MESSAGES = 10_000


def from_both(data: Data, stem: str, orders: Mapping[str, object], lines: Mapping[str, object]) -> Job:
    return run_batch(data, f"from-{stem}", sources={"orders": orders, "lines": {**lines, **LINES}})


def files(ending: str, store: Store, **keys: str) -> Job:
    data = store.get(orders, ORDERS)
    return from_both(data, ending, *({"file": data.table(name, ending), **keys} for name in ["orders", "lines"]))


def no_header(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    headers = {name: next(rows_of(data.folder / f"{name}.csv")) for name in ["orders", "lines"]}
    tables = ({"file": data.table(name, "bare.csv"), "header": header} for name, header in headers.items())
    return from_both(data, "no-header", *tables)


def fixed_widths(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    widths = {name: widths_of(data.folder / f"{name}.csv") for name in ["orders", "lines"]}
    tables = ({"file": data.table(name, "txt"), "widths": own} for name, own in widths.items())
    return from_both(data, "fixed-widths", *tables)


def sqlite(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    tables = ({"db": f"sqlite:{data.table(name, 'db')}", "table": name} for name in ["orders", "lines"])
    return from_both(data, "sqlite", *tables)


def on_server(stem: str, kind: type[Postgres | MariaDb], store: Store) -> Job:
    server, data = kind(), store.get(orders, ORDERS)
    for name in ["orders", "lines"]:
        server.load(data.folder / f"{name}.csv")
    return from_both(data, stem, *({"db": server.url, "table": name} for name in ["orders", "lines"]))


def xml(store: Store) -> Job:
    order = {"order_id": "@id", "date": "Date", "status": "Status", "note": "Note", "total": "Total"}
    order |= {
        "currency": "Total/@currency",
        "name": "Customer/Name",
        "email": "Customer/Email",
        "iban": "Customer/IBAN",
    }
    order |= {name: f"Customer/Address/{name.title().replace('_', '')}" for name in ["city", "post_code", "country"]}
    line = {"order_id": "../@id", "no": "@no", "sku": "Sku", "quantity": "Quantity", "price": "Price"}
    sources = {
        "orders": {"file": "dirty.xml", "record": "/OrderBatch/Order", "fields": order},
        "lines": {"file": "dirty.xml", "record": "/OrderBatch/Order/Line", "fields": line, **LINES},
    }
    return run_batch(store.get(orders, ORDERS), "from-xml", sources=sources)


def nested_json(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    file = data.derived("nested.json", "orders.csv", as_nested_json)
    order = {name: name for name in ["order_id", "date", "status", "note", "total", "currency"]}
    order |= {name: f"customer/{name}" for name in CUSTOMER_COLUMNS}
    line = {"order_id": "../order_id"} | {name: name for name in ["no", "sku", "quantity", "price"]}
    sources = {
        "orders": {"file": file, "record": "data", "fields": order},
        "lines": {"file": file, "record": "lines", "fields": line, **LINES},
    }
    return run_batch(data, "from-json", sources=sources)


def zipped_xml(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    return Job(data, f"check {data.derived('clean.zip', 'clean.xml', as_zip)} --xsd orders.xsd", (1, 0))


def zipped_small_files(store: Store) -> Job:
    data = store.get(small_files, 5000)
    return Job(data, f"check {data.derived('small.zip', 'small', as_zip)} --xsd orders.xsd", (data.facts.records, 0))


def gzipped_xml(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    return Job(data, f"check {data.derived('clean.xml.gz', 'clean.xml', as_gzip)} --xsd orders.xsd", (1, 0))


def standard_input(store: Store) -> Job:
    return Job(store.get(orders, ORDERS), "check - --xsd orders.xsd < clean.xml", (1, 0))


def stream(data: Data, stem: str, **lookups: object) -> Job:
    flow = document_flow(data, stem, "orders.csv", {"pass-through": ["order_id"]}, **lookups)
    arguments = f"{flow} --stream < {data.table('orders', 'jsonl')} > out/verdicts.jsonl"
    return run_documents(data, arguments, holds("verdicts.jsonl", "<Order ", document_totals(data)[0]))


def stream_rows(store: Store) -> Job:
    return stream(store.get(orders, ORDERS // 5), "stream")


def stream_lookup(store: Store) -> Job:
    """Each message names one of 10,000 rows."""

    def write_cities(_: Path, table: Path) -> None:
        names = [city for city, _ in CITIES] + [f"Town {number}" for number in range(10_000)]
        table.write_text("".join(f"{name}\n" for name in ["city", *names]), "utf-8")

    data = store.get(orders, MESSAGES)
    cities = {"file": data.derived("cities.csv", "orders.csv", write_cities), "lookup": "orders", "key": "city"}
    return stream(data, "stream-lookup", cities=cities)


def stream_documents(store: Store) -> Job:
    data = store.get(documents, ORDERS // 5)
    rows, facts = data.table("documents", "jsonl"), data.facts
    arguments = f"check --column xml {CHECKS} --max-rejects 100% --stream < {rows} > out/verdicts.jsonl"
    return Job(data, arguments, (facts.sound, facts.faulty), [holds("verdicts.jsonl", '"rejects":[]', facts.sound)])


def queue_rows(store: Store) -> Job:
    broker, data = Broker(), store.get(orders, MESSAGES)
    source = {**broker.queue("in"), "max-messages": data.facts.records}
    flow = document_flow(
        data, "from-queue", source, {"valid": broker.queue("valid"), "rejects": broker.queue("rejects")}
    )
    valid, rejected = document_totals(data)
    counts = [broker.messages("valid", valid), broker.messages("rejects", rejected), broker.messages("in", 0)]
    job = run_documents(data, flow, *counts)
    return replace(job, prepare=lambda: broker.fill("in", json_rows(data.folder / "orders.csv")))


def queue_documents(store: Store) -> Job:
    broker, data = Broker(), store.get(documents, MESSAGES)
    facts, (_, *rows) = data.facts, rows_of(data.folder / "documents.csv")
    keys = {"input": {**broker.queue("in"), "max-messages": facts.records}, "xsd": "orders.xsd"}
    outputs = {"valid": broker.queue("valid"), "rejects": broker.queue("rejects")}
    flow = data.yaml("from-queue", {**keys, "rules": "orders.rules.yaml", **outputs})
    counts = [broker.messages("valid", facts.sound), broker.messages("rejects", facts.faulty), broker.messages("in", 0)]
    totals, exit_code = (facts.sound, facts.faulty), int(facts.faulty > 0)
    return Job(data, f"run {flow}", totals, counts, exit_code, lambda: broker.fill("in", (text for _, text in rows)))


CASES: dict[str, Case] = {
    "tsv": partial(files, "tsv"),
    "csv-gz": partial(files, "csv.gz"),
    "csv-zip": partial(files, "zip"),
    "windows-1252": partial(files, "1252.csv", encoding="windows-1252"),
    "jsonl": partial(files, "jsonl"),
    "xlsx": partial(files, "xlsx"),
    "xls": partial(files, "xls"),
    "ods": partial(files, "ods"),
    "many-files": partial(files, "daily"),
    "no-header": no_header,
    "fixed-widths": fixed_widths,
    "null-markers": partial(files, "null.csv", blank="NULL"),
    "sqlite": sqlite,
    "postgres": partial(on_server, "postgres", Postgres),
    "odbc": partial(on_server, "odbc", MariaDb),
    "parquet": partial(files, "parquet"),
    "xml": xml,
    "json": nested_json,
    "xml-gz": gzipped_xml,
    "xml-zip": zipped_xml,
    "xml-zip-small-files": zipped_small_files,
    "stdin": standard_input,
    "stream-rows": stream_rows,
    "stream-lookup": stream_lookup,
    "stream-documents": stream_documents,
    "queue-rows": queue_rows,
    "queue-documents": queue_documents,
}
