"""Every case of the wide table, by name."""

from ..job import Case
from . import commands, reports, rules, schemas, shapes, sinks, sources

CASES: dict[str, Case] = {
    f"{group}/{name}": case
    for group, cases in {
        "command": commands.CASES,
        "source": sources.CASES,
        "sink": sinks.CASES,
        "report": reports.CASES,
        "rule": rules.CASES,
        "schema": schemas.CASES,
        "shape": shapes.CASES,
    }.items()
    for name, case in cases.items()
}
