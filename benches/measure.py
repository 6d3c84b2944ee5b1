"""Runs a command and takes its time and memory. A job that did not do its work ends the whole bench."""

import os
import re
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .job import Job, NotRun

# A row of the summary: read, valid, rejected, skipped, result.
SUMMARY = re.compile(r"\| +\d+ \| +(\d+) \| +(\d+) \| +\d+ \| \w+ +\|$", re.MULTILINE)


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    mib: float


def median(costs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak."""
    return Cost(
        statistics.median(cost.wall for cost in costs),
        statistics.median(cost.cpu for cost in costs),
        max(cost.mib for cost in costs),
    )


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: str, folder: Path, exit_code: int = 0) -> tuple[Cost, str]:
    """Also gives what the command printed."""
    # A child of this process would count this process's memory as its own, so GNU time stands between.
    peak = folder / "peak.txt"
    timed = ["/usr/bin/time", "-f%M", f"-o{peak}", "sh", "-c", command]
    cpu, start = children_cpu(), time.perf_counter()
    done = subprocess.run(timed, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    wall, cpu = time.perf_counter() - start, children_cpu() - cpu
    printed = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode != exit_code:
        sys.exit(f"{command}\nends with {done.returncode}, not {exit_code}:\n{printed[-2000:]}")
    return Cost(wall, cpu, int(peak.read_text().split()[-1]) / 1024), printed


@dataclass(frozen=True)
class Runner:
    binary: Path
    library: Path | None
    rounds: int
    shows_commands: bool

    def once(self, job: Job, limits: str = "") -> Cost:
        """`limits` are shell commands that come before the job, such as `ulimit -d 1000;`."""
        program = self.library if job.through_library else self.binary
        if program is None:
            raise NotRun("needs --library, the program built from benches/library.rs")
        command, out = f"{limits}{shlex.quote(str(program))} {job.arguments}", job.data.folder / "out"
        if self.shows_commands:
            print(f"cd {job.data.folder} && {command}", file=sys.stderr)
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        job.prepare()
        # What earlier cases wrote must not go to the disk during this one.
        os.sync()
        cost, printed = measure(command, job.data.folder, job.exit_code)

        # A summary that leaves out the inputs which passed ends with a row for all of them.
        rows = SUMMARY.findall(printed[max(0, printed.rfind("| all ")) :])
        totals = (sum(int(valid) for valid, _ in rows), sum(int(rejected) for _, rejected in rows))
        if job.totals not in (None, totals):
            sys.exit(f"{command}\nhas {totals} valid and rejected, not {job.totals}:\n{printed[-2000:]}")
        for count in job.counts:
            if (found := count.found(out)) != count.expected:
                sys.exit(f"{command}\ngives {found} of {count.what}, not {count.expected}")
        return cost

    def cost(self, job: Job, limits: str = "") -> Cost:
        return median([self.once(job, limits) for _ in range(self.rounds)])
