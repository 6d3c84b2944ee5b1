"""Times xmlgate in turn with its peers, and holds each ratio against its target."""

import shlex
import shutil
import statistics
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random

from .cases import CASES
from .data.facts import Facts
from .data.invoices import invoices
from .data.varied import FORMATS, varied
from .job import Job, NotRun
from .measure import Runner, measure, median
from .sheet import Sheet, print_table, seconds
from .store import BENCHES, PROJECT, Store

PEERS = BENCHES / "peers"
PYTHON = shlex.quote(sys.executable)
XMLLINT = "xmllint --nonet --noout --schema"
SAX = f"{XMLLINT} orders.xsd --sax"
VALID = "xmllint --nonet --noout --stream --valid"
SAXON = "java -jar /usr/share/java/Saxon-HE.jar"


@dataclass(frozen=True)
class Peer:
    name: str
    command: str
    # How many times as fast xmlgate must be.
    target: float | None


@dataclass(frozen=True)
class Race:
    job: Job
    most_mib: int
    peers: list[Peer]
    # Short runs need more rounds for a steady median.
    repeats: int = 1


def on_case(case: str, most_mib: int, *peers: Peer) -> Callable[[Store], Race]:
    return lambda store: Race(CASES[case](store), most_mib, list(peers))


def saxon_schematron(rules: Path, target: float) -> Peer:
    return Peer("Saxon", f"{PYTHON} {PEERS}/schematron_saxon.py {rules} invoices/*.xml", target)


def public(corpus: Path | None, path: str) -> Path:
    if corpus is None:
        raise NotRun(f"needs --corpus, a folder with {path}")
    return corpus / path


def en16931(corpus: Path | None, store: Store) -> Race:
    examples = sorted(public(corpus, "en16931-ubl/examples").glob("ubl-tc434-*.xml"))
    rules = public(corpus, "en16931-ubl/schematron/preprocessed/EN16931-UBL-validation-preprocessed.sch")

    def public_invoices(folder: Path, count: int, _: Random) -> Facts:
        (folder / "invoices").mkdir()
        for number in range(count):
            shutil.copyfile(examples[number % len(examples)], folder / "invoices" / f"{number:04}.xml")
        return Facts(records=count)

    data = store.get(public_invoices, 1000)
    job = Job(data, f"check invoices --rules {rules}", (data.facts.records, 0))
    return Race(job, 96, [saxon_schematron(rules, 18)])


def one_core(store: Store) -> Race:
    job = CASES["command/check-xsd"](store)
    return Race(replace(job, arguments=f"{job.arguments} --jobs 1"), 64, [Peer("xmllint --sax", f"{SAX} clean.xml", 2)])


def public_schema(name: str, corpus: Path | None, store: Store) -> Race:
    """On one core, with records that vary in shape."""
    xsd = public(corpus, FORMATS[name].xsd)

    def workload(folder: Path, size: int, rng: Random) -> Facts:
        return varied(public(corpus, ""), FORMATS[name], folder, size, rng)

    workload.__name__ = name
    job = Job(store.get(workload, 80_000_000), f"check large.xml --xsd {xsd} --jobs 1", (1, 0))
    return Race(job, 96, [Peer("xmllint --sax", f"{XMLLINT} {xsd} --sax large.xml", 1.6)])


def tei(corpus: Path | None, store: Store) -> Race:
    """Most of the time goes into loading the schema."""
    schema, examples = public(corpus, "tei/tei_all_4.9.0.rng"), public(corpus, "tei/examples")
    verdicts = [line.split("\t")[1] for line in public(corpus, "tei/manifest.tsv").read_text().splitlines()[1:]]
    totals = (verdicts.count("valid"), verdicts.count("invalid"))
    job = Job(store.get(invoices, 1000), f"check {examples} --schema {schema}", totals, exit_code=1)
    return Race(job, 96, [Peer("jing", f"jing {schema} {examples}/*.xml; [ $? = 1 ]", 2)])


def start_up(xsd: Path, invoice: Path, target: float | None, store: Store) -> Race:
    job = Job(store.get(invoices, 1000), f"check {invoice} --xsd {xsd}", (1, 0))
    return Race(job, 64, [Peer("xmllint", f"{XMLLINT} {xsd} {invoice}", target)], repeats=10)


def start_up_ubl(corpus: Path | None, store: Store) -> Race:
    xsd = public(corpus, "ubl-2.1/maindoc/UBL-Invoice-2.1.xsd")
    return start_up(xsd, public(corpus, "ubl-2.1/examples/UBL-Invoice-2.1-Example.xml"), 0.5, store)


def races(corpus: Path | None) -> Mapping[str, Callable[[Store], Race]]:
    return {
        "race/run": on_case(
            "command/run",
            160,
            Peer("DuckDB + xmllint", f"{PYTHON} {PEERS}/run_duckdb.py", 3),
            Peer("lxml", f"{PYTHON} {PEERS}/run_lxml.py", 6),
        ),
        "race/xsd": on_case(
            "command/check-xsd",
            64,
            Peer("xmllint --sax", f"{SAX} clean.xml", 3),
        ),
        "race/xsd-one-core": one_core,
        **{f"race/xsd-{name}": partial(public_schema, name, corpus) for name in FORMATS},
        "race/rules": on_case(
            "command/check-rules",
            96,
            Peer("xmllint + Saxon", f"{SAX} dirty.xml; {SAXON} -s:dirty.xml -xsl:{PEERS}/rules.xsl", 10),
        ),
        "race/small": on_case(
            "command/check-small-files",
            64,
            Peer("2 x xmllint --sax", f"printf '%s\\n' small/*.xml | xargs -P2 -n2500 {SAX}", 1.5),
        ),
        "race/extract": on_case(
            "command/extract-csv", 64, Peer("lxml iterparse", f"{PYTHON} {PEERS}/extract_lxml.py", 5)
        ),
        "race/schematron": on_case(
            "command/check-schematron", 96, saxon_schematron(PROJECT / "rules/ubl-invoice.sch", 5)
        ),
        "race/en16931": partial(en16931, corpus),
        "race/dtd": on_case("schema/own-dtd", 96, Peer("xmllint --stream", f"{VALID} doctype.xml", 2)),
        "race/relaxng": on_case("schema/relaxng", 64, Peer("jing", "jing -c orders.rnc clean.xml", 2)),
        "race/tei": partial(tei, corpus),
        "race/start-up": partial(
            start_up, PROJECT / "schemas/ubl-invoice/invoice.xsd", Path("invoices/0000.xml"), None
        ),
        "race/start-up-ubl": partial(start_up_ubl, corpus),
    }


def print_races(store: Store, runner: Runner, sheet: Sheet, corpus: Path | None) -> None:
    rows = []
    for name, make in races(corpus).items():
        if not sheet.wants(name):
            continue
        with sheet.trying(name):
            race = make(store)
            for peer in race.peers:
                pairs = [
                    (runner.once(race.job), measure(peer.command, race.job.data.folder)[0])
                    for _ in range(runner.rounds * race.repeats)
                ]
                ratio = statistics.median(theirs.wall / ours.wall for ours, theirs in pairs)
                ours, theirs = (median(costs) for costs in zip(*pairs, strict=True))
                sheet.target(ratio >= (peer.target or 0), f"{name}: {ratio:.2f}x {peer.name}, not {peer.target}x")
                sheet.target(ours.mib <= race.most_mib, f"{name}: {ours.mib:.0f} MiB, over {race.most_mib}")
                memory, target = f"{ours.mib:.0f} of {race.most_mib} MiB", str(peer.target or "None")
                rows.append([name, seconds(ours.wall), memory, peer.name, seconds(theirs.wall), f"{ratio:.1f}", target])
    print_table("Beside peers", ["Job", "xmlgate", "Peak memory", "Peer", "Its time", "Ratio", "Target"], rows)
