"""Each kind of valid output, and each kind of reject output on orders that all fail. Plain XML is in command/run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..data.orders import failing_orders, orders
from ..job import Case, Count, Job, holds, parquet_rows, sqlite_rows
from ..servers import Broker, MariaDb, Postgres
from ..store import Data, Store
from .flows import (
    ORDERS,
    batch_flow,
    check_orders,
    document_flow,
    document_totals,
    row_totals,
    run_batch,
    run_documents,
)
from .sources import MESSAGES


def gzipped_xml(store: Store) -> Job:
    output = {"valid": "out/orders.xml.gz", "rejects": "out/{$source}.rejects.csv"}
    return run_batch(store.get(orders, ORDERS), "to-gz", output=output)


def append(store: Store) -> Job:
    """Adds the orders to a batch of as many, with other ids."""

    def with_other_ids(batch: Path, copy: Path) -> None:
        copy.write_bytes(batch.read_bytes().replace(b'"ORD-0', b'"ORD-9'))

    data = store.get(orders, ORDERS // 2)
    existing = data.folder / data.derived("existing.xml", "clean.xml", with_other_ids)
    return replace(
        run_batch(data, "append", output={"valid": "out/orders.xml", "append": True}),
        counts=[holds("orders.xml", "<Order ", 2 * data.facts.sound)],
        prepare=lambda: (data.folder / "out/orders.xml").write_bytes(existing.read_bytes()),
    )


def valid_to(data: Data, stem: str, valid: object, count: Count) -> Job:
    """A row or a message for each order."""
    flow = document_flow(data, f"to-{stem}", "orders.csv", {"valid": valid, "pass-through": ["order_id"]})
    return run_documents(data, flow, count)


def valid_file(ending: str, each_row: str, headers: int, store: Store) -> Job:
    data = store.get(orders, ORDERS)
    count = holds(f"valid.{ending}", each_row, document_totals(data)[0] + headers)
    return valid_to(data, ending, f"out/valid.{ending}", count)


def valid_zip(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    flow = document_flow(data, "to-zip", "orders.csv", {"valid": "out/valid.zip"})
    return run_documents(data, flow, holds("valid.zip", "<Order ", document_totals(data)[0]))


def valid_sqlite(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    return valid_to(data, "sqlite", "sqlite:out/out.db#valid", sqlite_rows("out.db", "valid", document_totals(data)[0]))


def valid_parquet(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    return valid_to(data, "parquet", "out/valid.parquet", parquet_rows("valid.parquet", document_totals(data)[0]))


def valid_on_server(stem: str, kind: type[Postgres | MariaDb], store: Store) -> Job:
    server, data = kind(), store.get(orders, ORDERS)
    job = valid_to(data, stem, {"db": server.url, "table": "valid"}, server.rows("valid", document_totals(data)[0]))
    return replace(job, prepare=lambda: server.drop("valid"))


def valid_queue(store: Store) -> Job:
    broker, data = Broker(), store.get(orders, MESSAGES)
    return valid_to(data, "queue", broker.queue("valid"), broker.messages("valid", document_totals(data)[0]))


def rejects_to(data: Data, stem: str, rejects: str | Mapping[str, str], count: Count) -> Job:
    flow = batch_flow(data, f"rejects-{stem}", output={"rejects": rejects}, **{"max-rejects": 0})
    return Job(data, f"run {flow}", row_totals(data), [count], exit_code=1)


def rejects_file(ending: str, store: Store) -> Job:
    data = store.get(failing_orders, ORDERS)
    # Each line has one article.
    count = holds(f"rejects*.{ending}", "SKU-", data.facts.rows - data.facts.records)
    return rejects_to(data, ending, f"out/rejects.{ending}", count)


def rejects_sqlite(store: Store) -> Job:
    data = store.get(failing_orders, ORDERS)
    return rejects_to(data, "sqlite", "sqlite:out/out.db#rejects", sqlite_rows("out.db", "rejects", data.facts.rows))


def rejects_postgres(store: Store) -> Job:
    server, data = Postgres(), store.get(failing_orders, ORDERS)
    job = rejects_to(data, "postgres", {"db": server.url, "table": "rejects"}, server.rows("rejects", data.facts.rows))
    return replace(job, prepare=lambda: server.drop("rejects"))


def check_valid(ending: str, store: Store) -> Job:
    data = store.get(orders, ORDERS)
    return check_orders(data, f"--valid out/valid.{ending}", holds(f"valid.{ending}", "ORD-", data.facts.sound))


def check_rejects(ending: str, store: Store) -> Job:
    data = store.get(failing_orders, ORDERS)
    count = holds(f"rejects.{ending}", "SKU-", data.facts.rows - data.facts.records)
    return check_orders(data, f"--rejects out/rejects.{ending}", count)


CASES: dict[str, Case] = {
    "xml-gz": gzipped_xml,
    "append": append,
    "valid-csv": partial(valid_file, "csv", "<Order ", 0),
    "valid-jsonl": partial(valid_file, "jsonl", "<Order ", 0),
    "valid-xlsx": partial(valid_file, "xlsx", "<row ", 1),
    "valid-zip": valid_zip,
    "valid-sqlite": valid_sqlite,
    "valid-postgres": partial(valid_on_server, "postgres", Postgres),
    "valid-odbc": partial(valid_on_server, "odbc", MariaDb),
    "valid-parquet": valid_parquet,
    "valid-queue": valid_queue,
    **{f"rejects-{ending}": partial(rejects_file, ending) for ending in ["csv", "jsonl", "xlsx", "xml"]},
    "rejects-sqlite": rejects_sqlite,
    "rejects-postgres": rejects_postgres,
    **{f"check-valid-{ending}": partial(check_valid, ending) for ending in ["xml", "csv"]},
    **{f"check-rejects-{ending}": partial(check_rejects, ending) for ending in ["xml", "csv"]},
}
