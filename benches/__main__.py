"""Prints xmlgate's speed as Markdown tables. Exits 1 if a job misses a target, or does not do its work."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .growth import print_growth, print_spilled
from .measure import Runner
from .races import print_races
from .ranking import print_ranking
from .sheet import Sheet
from .store import Store

SMOKE_SCALE = 0.001


def absolute(text: str) -> Path:
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m benches", description=__doc__)
    parser.add_argument("--binary", type=absolute, required=True, help="the xmlgate to time")
    parser.add_argument("--library", type=absolute, help="the program built from benches/library.rs")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run the names that start so, as race or sink/valid")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="each time is the median of so many runs")
    parser.add_argument("--scale", type=float, default=1, help="1 is 150,000 orders")
    parser.add_argument("--corpus", type=absolute, metavar="DIR", help="public files for EN 16931 and UBL")
    parser.add_argument("--keep", type=absolute, metavar="DIR", help="keep the data there, and print each command")
    parser.add_argument("--smoke", action="store_true", help="only see that each case works: tiny, with no peers")
    arguments = parser.parse_args()
    if arguments.smoke:
        arguments.scale, arguments.rounds = SMOKE_SCALE, 1
    return arguments


def print_setting(arguments: argparse.Namespace) -> None:
    version = subprocess.run([arguments.binary, "--version"], check=True, capture_output=True, text=True).stdout.strip()
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    machine = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    print(f"{version} on {machine}, {platform.freedesktop_os_release()['PRETTY_NAME']}.")
    print(f"Seed {arguments.seed}, scale {arguments.scale:g}, rounds {arguments.rounds}.", flush=True)


def main() -> None:
    arguments = parse_arguments()
    print_setting(arguments)
    runner = Runner(arguments.binary, arguments.library, arguments.rounds, shows_commands=bool(arguments.keep))
    sheet = Sheet(arguments.only)
    with tempfile.TemporaryDirectory(prefix="xmlgate-bench.") as scratch:
        store = Store(arguments.keep or Path(scratch), arguments.seed, arguments.scale)
        if not arguments.smoke:
            print_races(store, runner, sheet, arguments.corpus)
        print_ranking(store, runner, sheet)
        print_growth(store, runner, sheet)
        print_spilled(store, runner, sheet)
    sheet.print_not_run()
    if not sheet.tried:
        sys.exit("no name starts as --only says")
    if arguments.smoke:
        sys.exit(bool(sheet.not_run))
    print("\nMissed:\n" if sheet.misses else "\nAll targets of the jobs that ran are met.")
    for miss in sheet.misses:
        print(f"- {miss}")
    sys.exit(bool(sheet.misses))


if __name__ == "__main__":
    main()
