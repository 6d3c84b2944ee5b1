"""Writes an OpenDocument spreadsheet of one sheet, with the attributes that LibreOffice gives each cell."""

import io
from collections.abc import Iterable
from pathlib import Path
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from .workbook import AMOUNT

NAMESPACES = {name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0" for name in ["office", "table", "text"]}
NAMESPACES["calcext"] = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"


def cell(text: str) -> str:
    if not text:
        return "<table:table-cell/>"
    kind, value = ("float", f' office:value="{text}"') if AMOUNT.fullmatch(text) else ("string", "")
    attributes = f'office:value-type="{kind}"{value} calcext:value-type="{kind}"'
    return f"<table:table-cell {attributes}><text:p>{escape(text)}</text:p></table:table-cell>"


def write_open_document(path: Path, name: str, rows: Iterable[list[str]]) -> None:
    declarations = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    with ZipFile(path, "w", ZIP_DEFLATED) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet", ZIP_STORED)
        with io.TextIOWrapper(book.open("content.xml", "w", force_zip64=True), encoding="utf-8") as content:
            content.write(f"<office:document-content {declarations}><office:body><office:spreadsheet>")
            content.write(f'<table:table table:name="{name}">')
            content.writelines(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
            content.write("</table:table></office:spreadsheet></office:body></office:document-content>")
