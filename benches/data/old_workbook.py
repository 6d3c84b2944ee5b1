"""Writes an Excel 97-2003 workbook ([MS-XLS]) in a compound file ([MS-CFB]). A long table has several sheets."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from .workbook import AMOUNT

SHEET_ROWS = 65_536
RECORD_BYTES = 8224
SECTOR = 4096
FREE, END_OF_CHAIN, FAT_SECTOR = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
BOF, EOF, BOUND_SHEET, SST, CONTINUE, LABEL_SST, NUMBER = 0x809, 0x0A, 0x85, 0xFC, 0x3C, 0xFD, 0x203


def record(kind: int, data: bytes = b"") -> bytes:
    return struct.pack("<HH", kind, len(data)) + data


def start(kind: int) -> bytes:
    return record(BOF, struct.pack("<HH12x", 0x600, kind))


def text_record_data(text: str) -> bytes:
    """As Excel does, it takes one byte for a character where that is enough."""
    is_wide = any(ord(character) > 0xFF for character in text)
    data = text.encode("utf-16-le" if is_wide else "latin-1")
    return struct.pack("<HB", len(data) >> is_wide, is_wide) + data


def shared_strings(strings: Iterable[str], count: int) -> Iterator[bytes]:
    kind, data = SST, bytearray(struct.pack("<II", count, count))
    for text in map(text_record_data, strings):
        if len(data) + len(text) > RECORD_BYTES:
            yield record(kind, bytes(data))
            kind, data = CONTINUE, bytearray()
        data += text
    yield record(kind, bytes(data))


def workbook_stream(name: str, rows: Iterator[list[str]]) -> bytes:
    strings: dict[str, int] = {}

    def cell(row: int, column: int, text: str) -> bytes:
        if AMOUNT.fullmatch(text):
            return record(NUMBER, struct.pack("<HHHd", row, column, 0, float(text)))
        return record(LABEL_SST, struct.pack("<HHHI", row, column, 0, strings.setdefault(text, len(strings))))

    header, body = next(rows), list(rows)
    sheets: dict[str, bytes] = {}
    for part, first in enumerate(range(0, len(body), SHEET_ROWS - 1), 1):
        lines = enumerate([header, *body[first : first + SHEET_ROWS - 1]])
        cells = (cell(row, column, text) for row, line in lines for column, text in enumerate(line) if text)
        sheets[name if part == 1 else f"{name} (continued {part})"] = start(0x10) + b"".join(cells) + record(EOF)

    def entry(title: str, offset: int) -> bytes:
        return record(BOUND_SHEET, struct.pack("<IHBB", offset, 0, len(title), 0) + title.encode("latin-1"))

    rest = b"".join(shared_strings(strings, len(strings))) + record(EOF)
    offset = len(start(5)) + sum(len(entry(title, 0)) for title in sheets) + len(rest)
    entries = []
    for title, sheet in sheets.items():
        entries.append(entry(title, offset))
        offset += len(sheet)
    return b"".join([start(5), *entries, rest, *sheets.values()])


def directory_entry(name: str, kind: int, child: int, first_sector: int, size: int) -> bytes:
    stored = name.encode("utf-16-le")
    length = len(stored) + 2 if name else 0
    return struct.pack("<64sHBBIII36xIQ", stored, length, kind, 1, FREE, FREE, child, first_sector, size)


def write_old_workbook(path: Path, name: str, rows: Iterator[list[str]]) -> None:
    stream = workbook_stream(name, rows)
    stream += bytes(-len(stream) % SECTOR)
    # The sectors of the stream come first, then the directory, then the table that chains them.
    directory = len(stream) // SECTOR
    tables = (directory + 1) // (SECTOR // 4 - 1) + 1
    chain = [*range(1, directory), END_OF_CHAIN, END_OF_CHAIN, *[FAT_SECTOR] * tables]
    chain += [FREE] * (tables * SECTOR // 4 - len(chain))
    places = [*range(directory + 1, directory + 1 + tables), *[FREE] * (109 - tables)]
    counts = (1, tables, directory, 0, SECTOR, END_OF_CHAIN, 0, END_OF_CHAIN, 0)
    header = struct.pack(
        "<8s16x5H6x9I109I", bytes.fromhex("d0cf11e0a1b11ae1"), 0x3E, 4, 0xFFFE, 12, 6, *counts, *places
    )
    entries = [
        directory_entry("Root Entry", 5, 1, END_OF_CHAIN, 0),
        directory_entry("Workbook", 2, FREE, 0, len(stream)),
    ]
    entries += [directory_entry("", 0, FREE, 0, 0)] * (SECTOR // 128 - 2)
    path.write_bytes(b"".join([header.ljust(SECTOR, b"\0"), stream, *entries, struct.pack(f"<{len(chain)}I", *chain)]))
