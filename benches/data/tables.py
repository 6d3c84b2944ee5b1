"""Writes CSV files, and copies one into each other format that a source can have."""

import csv
import gzip
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from .old_workbook import write_old_workbook
from .open_document import write_open_document
from .workbook import write_workbook

CUSTOMER_COLUMNS = ["name", "email", "iban", "city", "post_code", "country"]


@contextmanager
def csv_file(path: Path, header: Iterable[str]) -> Iterator[Callable[[Iterable[object]], object]]:
    """Gives a function that writes one row."""
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(header)
        yield writer.writerow


def rows_of(table: Path) -> Iterator[list[str]]:
    """The header comes first."""
    with table.open(encoding="utf-8", newline="") as source:
        yield from csv.reader(source)


def json_rows(table: Path) -> Iterator[str]:
    rows = rows_of(table)
    header = next(rows)
    return (json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) for row in rows)


def as_tsv(table: Path, copy: Path) -> None:
    with copy.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out, delimiter="\t", lineterminator="\n").writerows(rows_of(table))


def as_gzip(file: Path, copy: Path) -> None:
    copy.write_bytes(gzip.compress(file.read_bytes(), compresslevel=6))


def as_zip(path: Path, copy: Path) -> None:
    """`path` is a file, or a folder of files."""
    with ZipFile(copy, "w", ZIP_DEFLATED) as archive:
        for file in sorted(path.rglob("*.xml")) if path.is_dir() else [path]:
            archive.write(file, file.relative_to(path.parent))


def as_nested_json(orders: Path, copy: Path) -> None:
    """Each order has an object for its customer, and the list of its rows in the lines.csv beside it."""

    def objects(table: Path) -> Iterator[dict[str, str]]:
        return map(json.loads, json_rows(table))

    lines: dict[str, list[dict[str, str]]] = {}
    for line in objects(orders.with_name("lines.csv")):
        lines.setdefault(line.pop("order_id"), []).append(line)
    with copy.open("w", encoding="utf-8") as out:
        out.write('{"data": [')
        for number, order in enumerate(objects(orders)):
            customer = {name: order.pop(name) for name in CUSTOMER_COLUMNS}
            nested = {**order, "customer": customer, "lines": lines.get(order["order_id"], [])}
            out.write(("," if number else "") + "\n" + json.dumps(nested, ensure_ascii=False))
        out.write("\n]}\n")


def as_windows_1252(table: Path, copy: Path) -> None:
    copy.write_bytes(table.read_text("utf-8").encode("cp1252", errors="replace"))


def as_json_lines(table: Path, copy: Path) -> None:
    with copy.open("w", encoding="utf-8") as out:
        out.writelines(f"{row}\n" for row in json_rows(table))


def as_workbook(table: Path, copy: Path) -> None:
    write_workbook(copy, table.stem, rows_of(table))


def as_old_workbook(table: Path, copy: Path) -> None:
    write_old_workbook(copy, table.stem, rows_of(table))


def as_open_document(table: Path, copy: Path) -> None:
    write_open_document(copy, table.stem, rows_of(table))


def without_header(table: Path, copy: Path) -> None:
    copy.write_bytes(table.read_bytes().partition(b"\n")[2])


def with_null_markers(table: Path, copy: Path) -> None:
    rows = rows_of(table)
    with csv_file(copy, next(rows)) as write:
        for row in rows:
            write([text or "NULL" for text in row])


def as_daily_files(table: Path, folder: Path) -> None:
    """Thirty files, every other one with semicolons."""
    header, *rows = rows_of(table)
    folder.mkdir()
    for day in range(30):
        with (folder / f"{day:02}.csv").open("w", encoding="utf-8", newline="") as out:
            writer = csv.writer(out, delimiter=",;"[day % 2], lineterminator="\n")
            writer.writerows([header, *rows[len(rows) * day // 30 : len(rows) * (day + 1) // 30]])


def widths_of(table: Path) -> dict[str, int]:
    header, *rows = rows_of(table)
    return {name: max(1, *map(len, cells)) for name, cells in zip(header, zip(*rows, strict=True), strict=True)}


def as_fixed_widths(table: Path, copy: Path) -> None:
    """A line cannot hold a line break, so that becomes a space."""
    widths, (_, *rows) = widths_of(table).values(), rows_of(table)
    lines = ("".join(map(str.ljust, row, widths)).replace("\n", " ") for row in rows)
    with copy.open("w", encoding="utf-8") as out:
        out.writelines(f"{line}\n" for line in lines)


def as_sqlite(table: Path, copy: Path) -> None:
    rows = rows_of(table)
    header = next(rows)
    with closing(sqlite3.connect(copy)) as database, database:
        database.execute(f"create table {table.stem} ({', '.join(f'{name} text' for name in header)})")
        database.executemany(f"insert into {table.stem} values ({', '.join('?' * len(header))})", rows)


def as_parquet(table: Path, copy: Path) -> None:
    # Only the cases with Parquet need it.
    import duckdb

    duckdb.read_csv(str(table), header=True, all_varchar=True).write_parquet(str(copy))


# By the end of the copy's name.
COPIES: dict[str, Callable[[Path, Path], None]] = {
    "tsv": as_tsv,
    "csv.gz": as_gzip,
    "zip": as_zip,
    "1252.csv": as_windows_1252,
    "jsonl": as_json_lines,
    "xlsx": as_workbook,
    "xls": as_old_workbook,
    "ods": as_open_document,
    "bare.csv": without_header,
    "null.csv": with_null_markers,
    "daily": as_daily_files,
    "txt": as_fixed_widths,
    "db": as_sqlite,
    "parquet": as_parquet,
}
