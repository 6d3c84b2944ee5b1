"""Rows of 400 columns, as wide.csv and wide.xml, with their XSD and template. A tenth of the cells are blank."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from .facts import Facts
from .tables import csv_file
from .values import date, money

VALUES: dict[str, Callable[[Random], str]] = {
    "string": lambda rng: f"T{rng.randrange(10**6)}",
    "integer": lambda rng: str(rng.randrange(10**6)),
    "decimal": lambda rng: money(rng.randrange(10**6)),
    "date": date,
}
COLUMNS = {f"{kind}{number}": kind for number in range(100) for kind in VALUES}


def wide(folder: Path, count: int, rng: Random) -> Facts:
    elements = "".join(f'<xs:element name="{name}" type="xs:{kind}" minOccurs="0"/>' for name, kind in COLUMNS.items())
    (folder / "wide.xsd").write_text(
        '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="Rows"><xs:complexType><xs:sequence>'
        f'<xs:element name="Row" maxOccurs="unbounded"><xs:complexType><xs:sequence>{elements}</xs:sequence>'
        "</xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>"
    )
    places = "".join(f"<{name}>{{{name}}}</{name}>" for name in COLUMNS)
    (folder / "wide.template.xml").write_text(f'<Rows xmlns:g="urn:xmlgate"><Row g:each="$wide">{places}</Row></Rows>')
    with csv_file(folder / "wide.csv", COLUMNS) as write, (folder / "wide.xml").open("w") as out:
        out.write("<Rows>\n")
        for _ in range(count):
            cells = {name: VALUES[kind](rng) if rng.random() > 0.1 else "" for name, kind in COLUMNS.items()}
            write(cells.values())
            values = "".join(f"    <{name}>{value}</{name}>\n" for name, value in cells.items() if value)
            out.write(f"  <Row>\n{values}  </Row>\n")
        out.write("</Rows>\n")
    return Facts(records=count, rows=count, xml_bytes=(folder / "wide.xml").stat().st_size)
