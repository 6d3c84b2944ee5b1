"""The wide table: every case on a small and a large input, the slowest for its size first."""

from .cases import CASES
from .measure import Runner
from .sheet import Sheet, print_table, seconds
from .store import Store

SMALL = 0.01


def print_ranking(store: Store, runner: Runner, sheet: Sheet) -> None:
    ranked = []
    for name, case in CASES.items():
        if not sheet.wants(name):
            continue
        with sheet.trying(name):
            small = runner.cost(case(store.scaled(SMALL)))
            job = case(store)
            large, size = runner.cost(job), job.xml_bytes
            per_byte = large.wall / size * 1e9
            costs = [seconds(large.wall), seconds(large.cpu), f"{large.mib:.0f} MiB"]
            costs += [seconds(small.wall), seconds(small.cpu), f"{small.mib:.0f} MiB"]
            ranked.append((per_byte, [name, f"{per_byte:.1f}", f"{size / 1e6:.1f} MB", *costs]))
    header = ["Case", "ns a byte", "As XML", "Wall", "CPU", "Peak", "Small: wall", "CPU", "Peak"]
    print_table("Every case, by time per byte", header, (row for _, row in sorted(ranked, reverse=True)))
