"""Writes CSV files, and copies one into each other format that a source can have."""

import csv
import gzip
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .workbook import write_workbook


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


def as_windows_1252(table: Path, copy: Path) -> None:
    copy.write_bytes(table.read_text("utf-8").encode("cp1252", errors="replace"))


def as_json_lines(table: Path, copy: Path) -> None:
    with copy.open("w", encoding="utf-8") as out:
        out.writelines(f"{row}\n" for row in json_rows(table))


def as_workbook(table: Path, copy: Path) -> None:
    write_workbook(copy, table.stem, rows_of(table))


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
    "1252.csv": as_windows_1252,
    "jsonl": as_json_lines,
    "xlsx": as_workbook,
    "db": as_sqlite,
    "parquet": as_parquet,
}
