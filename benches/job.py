"""One command of xmlgate, and what shows that it did its work."""

import gzip
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from .store import Data, Store


class NotRun(Exception):
    """Something that the case needs was not given. The text says what."""


@dataclass(frozen=True)
class Count:
    """Something in the outputs that is counted after the run."""

    what: str
    expected: int
    found: Callable[[Path], int]


@dataclass(frozen=True)
class Job:
    data: Data
    # For `sh`, in the data's folder. Outputs go under out/, which each run finds empty.
    arguments: str
    # The sums of the summary's valid and rejected columns. None for a command that prints no summary.
    totals: tuple[int, int] | None
    counts: Sequence[Count] = ()
    exit_code: int = 0
    # Puts in place what the run uses up. It is not timed.
    prepare: Callable[[], object] = lambda: None
    through_library: bool = False
    has_children: bool = True

    @property
    def xml_bytes(self) -> int:
        return self.data.facts.xml_bytes - (0 if self.has_children else self.data.facts.child_bytes)


Case = Callable[[Store], Job]


def unpacked(file: Path) -> bytes:
    if file.suffix == ".xlsx":
        with ZipFile(file) as book:
            return b"".join(book.read(part) for part in book.namelist() if part.startswith("xl/worksheets/"))
    if file.suffix == ".zip":
        with ZipFile(file) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()


def holds(pattern: str, text: str, times: int) -> Count:
    """The files under out/ that match the pattern have the text so many times in all."""

    def found(out: Path) -> int:
        return sum(unpacked(file).count(text.encode()) for file in out.glob(pattern))

    return Count(f"{text!r} in {pattern}", times, found)


def parquet_rows(file: str, rows: int) -> Count:
    def found(out: Path) -> int:
        # Only the cases with Parquet need it.
        import duckdb

        return len(duckdb.read_parquet(str(out / file)))

    return Count(f"rows of {file}", rows, found)


def sqlite_rows(file: str, table: str, rows: int) -> Count:
    def found(out: Path) -> int:
        with closing(sqlite3.connect(out / file)) as database:
            return int(database.execute(f"select count(*) from {table}").fetchone()[0])

    return Count(f"rows of {file}#{table}", rows, found)
