"""Each report, with a finding for every order. shape/all-fail-check is the same job with no report."""

from functools import partial

from ..data.orders import failing_orders
from ..job import Case, Job, holds
from ..store import Store
from .flows import ORDERS, check_orders

MOST_SARIF_RESULTS = 25_000


def report(ending: str, each_finding: str, others: int, store: Store) -> Job:
    data = store.get(failing_orders, ORDERS)
    return check_orders(
        data, f"--report out/report.{ending}", holds("report.*", each_finding, data.facts.faulty + others)
    )


def sarif(store: Store) -> Job:
    data = store.get(failing_orders, ORDERS)
    results = min(data.facts.faulty, MOST_SARIF_RESULTS)
    return check_orders(data, "--report out/report.sarif", holds("report.*", '"ruleId"', results))


def printed(flags: str, store: Store) -> Job:
    return check_orders(store.get(failing_orders, ORDERS), flags)


CASES: dict[str, Case] = {
    "json": partial(report, "json", '"severity"', 0),
    "html": partial(report, "html", ',"ORD-', 0),
    "csv": partial(report, "csv", "\nerror,", 0),
    # Only the sheet of findings has this column, which also has a header.
    "xlsx": partial(report, "xlsx", '<c r="K', 1),
    "markdown": partial(report, "md", "(ORD-", 0),
    "junit": partial(report, "junit.xml", "(ORD-", 0),
    "sarif": sarif,
    "gitlab": partial(report, "gitlab.json", '"check_name"', 0),
    "svrl": partial(report, "svrl", "<svrl:failed-assert ", 0),
    "github": partial(printed, "--format github"),
    "terminal": partial(printed, "--color always"),
    "redacted": partial(printed, "--redact"),
}
