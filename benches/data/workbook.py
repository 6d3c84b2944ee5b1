"""Writes a workbook of one sheet the way Excel stores it: text as shared strings, and numbers as numbers."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from string import ascii_uppercase
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f"{SCHEMAS}/spreadsheetml/2006/main"
RELATION = f"{SCHEMAS}/officeDocument/2006/relationships"
TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
AMOUNT = re.compile(r"(0|[1-9]\d{0,8})\.\d\d|\d")


def relationships(targets: dict[str, str]) -> str:
    each = (f'<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{part}"/>' for kind, part in targets.items())
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


def write_workbook(path: Path, name: str, rows: Iterable[list[str]]) -> None:
    strings: dict[str, int] = {}

    def cell(place: str, text: str) -> str:
        if AMOUNT.fullmatch(text):
            return f'<c r="{place}"><v>{text}</v></c>'
        return f'<c r="{place}" t="s"><v>{strings.setdefault(text, len(strings))}</v></c>' if text else ""

    with ZipFile(path, "w", ZIP_DEFLATED) as book:
        book.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{TYPE}.sheet.main+xml"/>'
            f'<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{TYPE}.worksheet+xml"/>'
            f'<Override PartName="/xl/sharedStrings.xml" ContentType="{TYPE}.sharedStrings+xml"/></Types>',
        )
        book.writestr("_rels/.rels", relationships({"officeDocument": "xl/workbook.xml"}))
        book.writestr(
            "xl/_rels/workbook.xml.rels",
            relationships({"worksheet": "worksheets/sheet1.xml", "sharedStrings": "sharedStrings.xml"}),
        )
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns="{MAIN}" xmlns:r="{RELATION}"><sheets>'
            f'<sheet name="{name}" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        )
        with io.TextIOWrapper(book.open("xl/worksheets/sheet1.xml", "w"), encoding="utf-8") as sheet:
            sheet.write(f'<worksheet xmlns="{MAIN}"><sheetData>')
            for number, row in enumerate(rows, 1):
                cells = "".join(cell(f"{ascii_uppercase[column]}{number}", text) for column, text in enumerate(row))
                sheet.write(f'<row r="{number}">{cells}</row>')
            sheet.write("</sheetData></worksheet>")
        shared = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
        book.writestr("xl/sharedStrings.xml", f'<sst xmlns="{MAIN}">{shared}</sst>')
