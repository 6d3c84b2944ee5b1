"""large.xml, for a public schema: an example of it whose records repeat, each without some of its optional elements."""

import subprocess
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from random import Random
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from .facts import Facts

# The chance that an optional element is left out of a record.
LEFT_OUT = 0.25


@dataclass(frozen=True)
class PublicFormat:
    xsd: str
    example: str
    record: str
    # A child of the record whose value must be unique, and its spelling with `{}` for a number.
    key: tuple[str, str] | None = None


FORMATS = {
    "pain.001": PublicFormat(
        "pain.001.001.03/pain.001.001.03.xsd", "pain.001.001.03/pain001-example.xml", "CdtTrfTxInf"
    ),
    "camt.053": PublicFormat("camt.053/camt.053.001.08.xsd", "camt.053/examples/camt053.v8.xml", "Ntry"),
    "ubl": PublicFormat(
        "ubl-2.1/maindoc/UBL-Invoice-2.1.xsd", "ubl-2.1/examples/UBL-Invoice-2.1-Example.xml", "InvoiceLine"
    ),
    "saf-t": PublicFormat(
        "saft-pt/SAFTPT_1_04_01_NO_ASSERT_NO_ALL.xsd",
        "saft-pt/examples/saft_idemo599999999.xml",
        "Invoice",
        ("InvoiceNo", "1T 99/{}"),
    ),
}


def is_valid(root: Element, xsd: Path) -> bool:
    command = ["xmllint", "--nonet", "--noout", "--schema", str(xsd), "-"]
    return subprocess.run(command, input=ElementTree.tostring(root), capture_output=True, check=False).returncode == 0


def optional_elements(root: Element, record: Element, xsd: Path, rng: Random) -> set[int]:
    """Their positions in the record. The example stays valid without all of them together."""
    elements = list(record.iter())
    parents = {child: parent for parent in elements for child in parent}
    original = {element: list(element) for element in elements}
    optional = set()
    # Children come before their parents, so that each is tried while it is still there.
    for position in sorted(range(1, len(elements)), key=lambda at: (len(list(elements[at].iter())), rng.random())):
        element = elements[position]
        siblings = list(parents[element])
        parents[element].remove(element)
        if is_valid(root, xsd):
            optional.add(position)
        else:
            parents[element][:] = siblings
    for element, children in original.items():
        element[:] = children
    return optional


def varied(corpus: Path, public: PublicFormat, folder: Path, size: int, rng: Random) -> Facts:
    """`size` is the number of bytes that the records take."""
    example = corpus / public.example
    for _, (prefix, namespace) in ElementTree.iterparse(example, events=["start-ns"]):
        ElementTree.register_namespace(str(prefix), str(namespace))
    root = ElementTree.parse(example).getroot()
    parent = root.find(f".//{{*}}{public.record}/..")
    assert parent is not None, f"{example} has no {public.record}"
    record = max(parent.findall(f"{{*}}{public.record}"), key=lambda each: len(list(each.iter())))
    optional = optional_elements(root, record, corpus / public.xsd, rng)

    facts, copies = Facts(), []
    while facts.xml_bytes < size:
        copy = deepcopy(record)
        elements = list(copy.iter())
        left_out = {elements[position] for position in optional if rng.random() < LEFT_OUT}
        for element in elements:
            element[:] = [child for child in element if child not in left_out]
        if public.key and (key := copy.find(f"{{*}}{public.key[0]}")) is not None:
            key.text = public.key[1].format(facts.records + 1)
        copies.append(copy)
        facts.records += 1
        facts.xml_bytes += sum(2 * len(each.tag.split("}")[1]) + len(f"{each.text}{each.tail}") for each in copy.iter())
    place = list(parent).index(record)
    parent[place:place] = copies
    ElementTree.ElementTree(root).write(folder / "large.xml", encoding="utf-8", xml_declaration=True)
    return facts
