"""The main jobs and shapes at ten times their size, and `run` with little memory."""

import hashlib
import statistics
import sys
from dataclasses import replace

from .cases import CASES
from .job import Job
from .measure import Cost, Runner, median
from .sheet import Sheet, print_table, seconds
from .store import Store

FACTOR = 10
MOST_RATIO = 12
LITTLE_MEMORY = "--memory 128MiB"
# 600,000 orders must run with that under these limits.
SPILLED_FACTOR = 4
SYSTEM_LIMITS = f"ulimit -d {256 << 10}; ulimit -v {4 << 20}; "

# With the most MiB at the larger size, for `run` and for the checks that hold no keys. The resident size also counts
# mapped files, so these are tried with `ulimit -d`.
GROWN: dict[str, int | None] = {
    "command/run": 512,
    "command/check-xsd": 64,
    "command/check-rules": None,
    "command/check-small-files": 64,
    "command/check-schematron": 96,
    "command/extract-csv": 64,
    "schema/own-dtd": None,
    "schema/relaxng": 64,
    "schema/assertions": 64,
    **{name: None for name in CASES if name.startswith("shape/")},
    **{f"shape/{name}": 512 for name in ["groups", "sorted", "split", "shuffled-children", "all-fail-run", "wide-run"]},
    **{f"shape/{name}": 512 for name in ["small-groups", "all-orphans", "all-misfits"]},
    "shape/all-fail-xsd": 64,
    "shape/all-warn": 96,
    "shape/pain-xsd": 64,
    "shape/wide-check": 64,
    "shape/wide-extract": 64,
    "shape/utf-16-check": 64,
    "shape/schematron-local": 96,
}
SPILLED = ["command/run", "shape/shuffled-children", "shape/sorted", "shape/all-fail-run", "shape/all-misfits"]


def digests(job: Job) -> dict[str, bytes]:
    return {file.name: hashlib.sha256(file.read_bytes()).digest() for file in (job.data.folder / "out").iterdir()}


def in_turn(runner: Runner, plain: Job, grown: Job) -> tuple[Cost, Cost, float]:
    """The cost of each, and the median of the rounds' ratios. A machine's speed drifts, so the two sizes take turns."""
    # This brings the inputs into the page cache.
    runner.once(grown)
    rounds = [(runner.once(plain), runner.once(grown)) for _ in range(runner.rounds)]
    ratio = statistics.median(large.wall / small.wall for small, large in rounds)
    return median([small for small, _ in rounds]), median([large for _, large in rounds]), ratio


def print_growth(store: Store, runner: Runner, sheet: Sheet) -> None:
    rows = []
    for case, most_mib in GROWN.items():
        if not sheet.wants(name := f"growth/{case}"):
            continue
        with sheet.trying(name):
            plain, grown, ratio = in_turn(runner, CASES[case](store), CASES[case](store.scaled(FACTOR)))
            sheet.target(ratio <= MOST_RATIO, f"{name}: {ratio:.1f} times the time, over {MOST_RATIO}")
            if most_mib is not None:
                runner.once(CASES[case](store.scaled(FACTOR)), f"ulimit -d {most_mib << 10}; ")
            peaks = [f"{cost.mib:.0f} MiB" for cost in [plain, grown]]
            rows.append([case, seconds(plain.wall), seconds(grown.wall), f"{ratio:.1f}", *peaks])
    print_table("At ten times the size", ["Case", "1x", "10x", "Ratio", "Peak at 1x", "At 10x"], rows)


def print_spilled(store: Store, runner: Runner, sheet: Sheet) -> None:
    rows = []
    for case in SPILLED:
        if not sheet.wants(name := f"memory/{case}"):
            continue
        with sheet.trying(name):
            job = CASES[case](store.scaled(SPILLED_FACTOR))
            usual, expected = runner.cost(job), digests(job)
            spilled = runner.cost(replace(job, arguments=f"{job.arguments} {LITTLE_MEMORY}"), SYSTEM_LIMITS)
            if not expected or digests(job) != expected:
                sys.exit(f"{name}: the outputs differ with {LITTLE_MEMORY}")
            rows.append([case, seconds(usual.wall), seconds(spilled.wall), "The same bytes"])
    header = ["Case", "By default", f"`{LITTLE_MEMORY}`", "Outputs"]
    print_table("At four times the size, with little memory", header, rows)
