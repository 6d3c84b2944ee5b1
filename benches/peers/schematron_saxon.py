"""Flat Schematron on Saxon (pip install saxonche): compile it to lean XSLT once, then check each file.

usage: schematron_saxon.py RULES.sch FILE...      prints each file with the ids that fired
"""

import copy
import sys
from typing import Any

from lxml import etree
from saxonche import PySaxonProcessor

# lxml has no types of its own.
Element = Any

SCH = "{http://purl.oclc.org/dsdl/schematron}"
XSL = "{http://www.w3.org/1999/XSL/Transform}"


def add(parent: Element, tag: str, **attributes: str) -> Element:
    return etree.SubElement(parent, XSL + tag, attributes)


def add_variables(parent: Element, holder: Element) -> None:
    for let in holder.findall(SCH + "let"):
        add(parent, "variable", name=let.get("name"), select=let.get("value"))


def stylesheet(schema: Element) -> str:
    prefixes = {ns.get("prefix"): ns.get("uri") for ns in schema.findall(SCH + "ns")}
    nsmap = {"xsl": XSL[1:-1], "xs": "http://www.w3.org/2001/XMLSchema", **prefixes}
    sheet = etree.Element(XSL + "stylesheet", version="3.0", nsmap=nsmap)
    add(sheet, "output", method="text")
    sheet.extend(copy.deepcopy(function) for function in schema.findall(XSL + "function"))
    add_variables(sheet, schema)
    start = add(sheet, "template", match="/")
    for number, pattern in enumerate(schema.findall(SCH + "pattern")):
        mode = f"m{number}"
        add(sheet, "mode", name=mode, **{"on-no-match": "shallow-skip"})
        add(start, "apply-templates", select=".", mode=mode)
        add_variables(sheet, pattern)
        for rank, rule in enumerate(pattern.findall(SCH + "rule")):
            template = add(sheet, "template", match=rule.get("context"), mode=mode, priority=str(10000 - rank))
            add_variables(template, rule)
            for check in rule.iterchildren(SCH + "assert", SCH + "report"):
                fires = f"not({check.get('test')})" if check.tag == SCH + "assert" else check.get("test")
                add(add(template, "if", test=fires), "text").text = f"{check.get('id')} "
            add(template, "apply-templates", select="@* | *", mode=mode)
    return str(etree.tostring(sheet, encoding="unicode"))


if __name__ == "__main__":
    saxon = PySaxonProcessor(license=False)
    rules = saxon.new_xslt30_processor().compile_stylesheet(
        stylesheet_text=stylesheet(etree.parse(sys.argv[1]).getroot())
    )
    for name in sys.argv[2:]:
        print(name, rules.transform_to_string(source_file=name) or "", sep="\t")
