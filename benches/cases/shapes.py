"""Documents and flows of other shapes than the orders have."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from xml.sax.saxutils import quoteattr

from ..data.audit import audit
from ..data.facts import Facts
from ..data.orders import XSD_FAULTS, failing_orders, orders
from ..data.payments import payments
from ..data.wide import wide
from ..job import Case, Job, holds
from ..store import PROJECT, Data, Store
from .flows import LINES, ORDERS, batch_flow, check_orders, document_flow, document_totals, run_batch, run_documents

PAYMENTS = 200_000
PAIN_XSD = f"{PROJECT}/schemas/pain.001.001.09.reduced.xsd"
SEPA_RULES = f"{PROJECT}/rules/sepa.yaml"
WIDE_ROWS = 5000
SEARCHED = 20_000
NESTED = 200_000
LEVELS = 99
ATTACHMENTS = 2000
ATTACHMENT_BYTES = 60_000

# Each is true of every record or row of `numbered`.
SCHEMATRON_SEARCHES = {
    "all": "count(//L[@id = current()/@id]) = 1",
    "sibling": "not(preceding-sibling::L[@id = current()/@id])",
    "sibling-path": "not(preceding-sibling::L/@id = @id)",
    "preceding": "not(preceding::L[@id = current()/@id])",
    "following-key": "not(following::L[concat(@kind, normalize-space(@id)) = concat(current()/@kind, $id)])",
    "count": "count(preceding-sibling::L) = @n and count(preceding-sibling::L[@kind = current()/@kind]) = @n idiv 3",
    "index-of": "count(index-of(//L/@id, @id)) = 1",
    "order": "not(preceding-sibling::L[number(@n) > number(current()/@n)])",
}
YAML_SEARCHES = {
    "sibling": "not(@id = preceding-sibling::L/@id)",
    "distinct": "not(@id = distinct-values(following-sibling::L/@id))",
    "every": "let $id := @id return every $other in preceding-sibling::L satisfies $other/@id != $id",
}
TEMPLATE_SEARCHES = {
    "equal": "$q[id = $p/ref]/id = ref",
    "some": "some $row in $q satisfies $row/kind = kind and $row/id = id",
    "sum": "sum($q[kind = $p/kind]/n) >= 0",
    "order": "count($q[n >= $p/n and $p/n >= n]) = 1",
}


def pain_xsd(store: Store) -> Job:
    return Job(store.get(payments, PAYMENTS), f"check payments.xml --xsd {PAIN_XSD}", (1, 0))


def pain_rules(store: Store) -> Job:
    data = store.get(payments, PAYMENTS)
    return Job(data, f"check payments.xml --xsd {PAIN_XSD} --rules {SEPA_RULES}", (data.facts.records, 0))


def pain_run(stem: str, store: Store, edit: tuple[str, str] = ("", ""), rows: int = PAYMENTS, **output: int) -> Job:
    """The SEPA sample's template: a lookup, groups with totals, and records inside them."""

    def edited(template: Path, copy: Path) -> None:
        copy.write_text(template.read_text().replace(*edit))

    data = store.get(payments, rows)
    columns = {"amount": {"type": "decimal", "decimal": ","}, "date": {"type": "date", "format": "%d.%m.%Y"}}
    keys = {
        "params": {"message": "M1", "sender": "Eastmere Holding", "run": "1"},
        "sources": {
            "payments": {"file": "payments.csv", "columns": columns},
            "debtors": {"file": "debtors.csv", "lookup": "payments", "key": {"code": "debtor"}},
        },
        "template": data.derived(f"{stem}.template.xml", f"{PROJECT}/samples/sepa/template.xml", edited),
        "xsd": PAIN_XSD,
        "rules": SEPA_RULES,
        "output": {"valid": "out/pain-{$part}.xml", **output},
    }
    count = holds("pain-*.xml", "<CdtTrfTxInf>", data.facts.records)
    return Job(data, f"run {data.yaml(stem, keys)} --now 2027-03-01T09:30:00Z", (data.facts.rows, 0), [count])


def audit_keys(store: Store) -> Job:
    data = store.get(audit, ORDERS)
    count = holds("report.csv", "\nerror,", data.facts.faulty)
    return Job(data, "check audit.xml --xsd audit.xsd --report out/report.csv", (0, 1), [count], exit_code=1)


def audit_records(store: Store) -> Job:
    data = store.get(audit, ORDERS)
    arguments = "check audit.xml --xsd audit.xsd --record Invoice --valid out/valid.xml"
    count = holds("valid.xml", "<Invoice>", data.facts.sound)
    return Job(data, arguments, (data.facts.sound, data.facts.faulty), [count], exit_code=1)


def shuffled_children(store: Store) -> Job:
    def shuffle(table: Path, copy: Path) -> None:
        header, *rows = table.read_bytes().splitlines(keepends=True)
        Random(store.seed).shuffle(rows)
        copy.write_bytes(header + b"".join(rows))

    data = store.get(orders, ORDERS)
    lines = {"file": data.derived("shuffled.csv", "lines.csv", shuffle), **LINES}
    return run_batch(data, "shuffled", sources={"orders": "orders.csv", "lines": lines})


def one_row_documents(store: Store) -> Job:
    data = store.get(orders, 20_000)
    flow, totals = document_flow(data, "one-row", "orders.csv", {"valid": "out/{order_id}.xml"}), document_totals(data)
    return run_documents(data, flow, holds("ORD-*.xml", "<Order ", totals[0]))


def all_fail_check(store: Store) -> Job:
    return check_orders(store.get(failing_orders, ORDERS), "")


def all_fail_run(store: Store) -> Job:
    return replace(run_batch(store.get(failing_orders, ORDERS), "run", **{"max-rejects": 0}), exit_code=1)


def all_fail_xsd(store: Store) -> Job:
    data = store.get(failing_orders, ORDERS)
    rejected = sum(data.facts.faults.get(fault, 0) for fault in XSD_FAULTS)
    return Job(
        data, "check dirty.xml --xsd orders.xsd --record Order", (data.facts.records - rejected, rejected), [], 1
    )


def all_warn(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    rules = {"record": "Order", "rules": [{"field": "Status", "one-of": ["OPEN"], "severity": "warning"}]}
    count = holds("report.csv", "\nwarning,", data.facts.records)
    arguments = f"check dirty.xml --rules {data.yaml('warn', rules)} --report out/report.csv"
    return Job(data, arguments, (data.facts.records, 0), [count])


def all_orphans(store: Store) -> Job:
    """The join has the wrong key, so no line finds its order."""
    data = store.get(orders, ORDERS)
    lines = {"file": "lines.csv", **LINES, "key": {"sku": "order_id"}}
    flow = batch_flow(data, "orphans", sources={"orders": "orders.csv", "lines": lines})
    return Job(data, f"run {flow}", (0, data.facts.rows), [holds("*.rejects.csv", "\nORD-", data.facts.rows)])


def all_misfits(store: Store) -> Job:
    """A column is declared with the wrong type."""
    data = store.get(orders, ORDERS)
    table = {"file": "orders.csv", "columns": {"city": {"type": "integer"}}}
    flow = batch_flow(data, "misfits", sources={"orders": table, "lines": {"file": "lines.csv", **LINES}})
    return Job(data, f"run {flow}", (0, data.facts.rows), [holds("*.rejects.csv", "\nORD-", data.facts.rows)])


def wide_run(store: Store) -> Job:
    data = store.get(wide, WIDE_ROWS)
    keys = {
        "sources": {"wide": "wide.csv"},
        "template": "wide.template.xml",
        "xsd": "wide.xsd",
        "valid": "out/wide.xml",
    }
    rows = data.facts.records
    return Job(data, f"run {data.yaml('run', keys)}", (rows, 0), [holds("wide.xml", "<Row>", rows)])


def wide_check(store: Store) -> Job:
    return Job(store.get(wide, WIDE_ROWS), "check wide.xml --xsd wide.xsd", (1, 0))


def wide_extract(store: Store) -> Job:
    data = store.get(wide, WIDE_ROWS)
    rows = data.facts.records
    return Job(data, "extract wide.xml --record Row -o out/wide.csv", (rows, 0), [holds("wide.csv", "\n", rows + 1)])


def utf16_check(store: Store) -> Job:
    def recode(file: Path, copy: Path) -> None:
        with file.open(encoding="utf-8") as source, copy.open("w", encoding="utf-16") as out:
            out.write(source.readline().replace("UTF-8", "UTF-16"))
            out.writelines(source)

    data = store.get(orders, ORDERS)
    return Job(data, f"check {data.derived('utf-16.xml', 'clean.xml', recode)} --xsd orders.xsd", (1, 0))


def utf16_run(store: Store) -> Job:
    data = store.get(orders, ORDERS)
    job = run_batch(data, "to-utf-16", output={"valid": "out/orders.xml", "encoding": "UTF-16"})
    # In either byte order.
    return replace(job, counts=[holds("orders.xml", "\0".join("<Order "), data.facts.sound)])


def numbered(folder: Path, count: int, rng: Random) -> Facts:
    """Records with distinct ids and three kinds, as XML and as rows that each refer to a random other one."""
    ids = [f"i{number}" for number in rng.sample(range(count), count)]
    lines = "".join(f'<L id="{key}" n="{n}" kind="k{n % 3}"><A>1.10</A></L>\n' for n, key in enumerate(ids))
    (folder / "numbered.xml").write_text(f"<I>\n{lines}</I>\n")
    rows = "".join(f"{key},{rng.choice(ids)},{n},k{n % 3}\n" for n, key in enumerate(ids))
    (folder / "numbered.csv").write_text(f"id,ref,n,kind\n{rows}")
    return Facts(records=count, rows=count, xml_bytes=len(lines))


def schematron_job(stem: str, test: str, data: Data) -> Job:
    (data.folder / f"{stem}.sch").write_text(
        '<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern><rule context="L">'
        f'<let name="id" value="@id"/><assert test={quoteattr(test)}/></rule></pattern></schema>'
    )
    return Job(data, f"check numbered.xml --rules {stem}.sch", (1, 0))


def schematron_search(name: str, store: Store) -> Job:
    return schematron_job(name, SCHEMATRON_SEARCHES[name], store.get(numbered, SEARCHED))


def schematron_local(store: Store) -> Job:
    """No `record` is named, and no assertion looks beyond its element."""
    return schematron_job("local", "@n >= 0 and A/text() = '1.10'", store.get(numbered, 10 * SEARCHED))


def yaml_search(name: str, store: Store) -> Job:
    data = store.get(numbered, SEARCHED)
    rules = data.yaml(f"rule-{name}", {"record": "/I/L", "rules": [{"assert": YAML_SEARCHES[name]}]})
    return Job(data, f"check numbered.xml --rules {rules}", (data.facts.records, 0))


def template_search(name: str, store: Store) -> Job:
    data = store.get(numbered, SEARCHED)
    template = f'<B xmlns:g="urn:xmlgate"><R g:each="$p">{{{TEMPLATE_SEARCHES[name]}}}</R></B>'
    keys = {"sources": {"p": "numbered.csv", "q": "numbered.csv"}, "template": template, "valid": "out/found.xml"}
    found = holds("found.xml", "<R>true</R>", data.facts.rows)
    return Job(data, f"run {data.yaml(f'flow-{name}', keys)}", None, [found])


def nested(folder: Path, count: int, _: Random) -> Facts:
    """A larger workload has more elements, and has them further down."""
    levels = min(998, max(1, LEVELS * count // NESTED))
    (folder / "nested.xml").write_text("<a>" * levels + '<a n="1"/>\n' * count + "</a>" * levels)
    return Facts(records=count, xml_bytes=(folder / "nested.xml").stat().st_size)


def deep_rule(store: Store) -> Job:
    data = store.get(nested, NESTED)
    rules = data.yaml("deep", {"rules": [{"context": "a", "field": "@n", "range": {"min": 0}}]})
    return Job(data, f"check nested.xml --rules {rules}", (1, 0))


def many_reasons(store: Store) -> Job:
    """The whole file is one record, so all its findings go into one cell."""
    data = store.get(nested, NESTED)
    rules = data.yaml("faulty", {"rules": [{"context": "a[@n]", "field": "@n", "range": {"min": 2}}]})
    flat = data.derived("flat.xml", "nested.xml", flatten)
    return Job(data, f"check {flat} --rules {rules} --rejects out/rejects.csv", (0, 1), exit_code=1)


def flatten(source: Path, copy: Path) -> None:
    copy.write_text("<a>" + source.read_text().replace("<a>", "").replace("</a>", "") + "</a>")


def attachments(store: Store) -> Job:
    """Each document has a file of its own, and text that goes through the functions of templates."""

    def with_files(folder: Path, count: int, random: Random) -> Facts:
        (folder / "pdfs").mkdir()
        for number in range(count):
            (folder / f"pdfs/{number}.pdf").write_bytes(random.randbytes(ATTACHMENT_BYTES))
        rows = "".join(f"{number},Łódź Straße {number},pdfs/{number}.pdf\n" for number in range(count))
        (folder / "attached.csv").write_text(f"id,name,pdf\n{rows}", encoding="utf-8")
        return Facts(records=count, xml_bytes=count * ATTACHMENT_BYTES * 4 // 3)

    data = store.get(with_files, ATTACHMENTS)
    template = """<Doc xmlns:g="urn:xmlgate" g:each="$rows" id="{uuid(id)}" hash="{hash(name, 'sha-256')}">
      <Name g:cdata="true">{transliterate(name, 'sepa')}</Name><File>{file-base64(pdf)}</File></Doc>"""
    flow = data.yaml("attached", {"sources": {"rows": "attached.csv"}, "template": template, "valid": "out/{id}.xml"})
    return Job(data, f"run {flow}", (data.facts.records, 0), [holds("*.xml", "[Lodz Strasse ", data.facts.records)])


CASES: dict[str, Case] = {
    "pain-xsd": pain_xsd,
    "pain-rules": pain_rules,
    "groups": partial(pain_run, "groups"),
    "sorted": partial(pain_run, "sorted", edit=("g:record=", 'g:sort-by="amount descending, id" g:record=')),
    "small-groups": partial(pain_run, "small-groups", edit=("debtor, date", "id"), rows=PAYMENTS // 2),
    "split": partial(pain_run, "split", split=1000),
    "audit-keys": audit_keys,
    "audit-records": audit_records,
    "shuffled-children": shuffled_children,
    "one-row-documents": one_row_documents,
    "all-fail-check": all_fail_check,
    "all-fail-run": all_fail_run,
    "all-fail-xsd": all_fail_xsd,
    "all-warn": all_warn,
    "all-orphans": all_orphans,
    "all-misfits": all_misfits,
    "wide-run": wide_run,
    "wide-check": wide_check,
    "wide-extract": wide_extract,
    "utf-16-check": utf16_check,
    "utf-16-run": utf16_run,
    **{f"search-schematron-{name}": partial(schematron_search, name) for name in SCHEMATRON_SEARCHES},
    **{f"search-rule-{name}": partial(yaml_search, name) for name in YAML_SEARCHES},
    **{f"search-template-{name}": partial(template_search, name) for name in TEMPLATE_SEARCHES},
    "schematron-local": schematron_local,
    "deep-rule": deep_rule,
    "many-reasons": many_reasons,
    "attachments": attachments,
}
