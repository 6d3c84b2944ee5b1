"""Prints results as Markdown, and keeps the list of what missed its target or was not run."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from .job import NotRun


def seconds(time: float) -> str:
    return f"{time * 1000:.1f} ms" if time < 0.1 else f"{time:.2f} s"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints nothing if there is no row."""
    if lines := [f"| {' | '.join(row)} |" for row in rows]:
        print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", *lines, sep="\n", flush=True)


@dataclass
class Sheet:
    # The beginnings of the names to run. `None` is all.
    only: Sequence[str] | None
    tried: int = 0
    misses: list[str] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)

    def wants(self, name: str) -> bool:
        return self.only is None or name.startswith(tuple(self.only))

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        print(name, file=sys.stderr, flush=True)
        self.tried += 1
        try:
            yield
        except NotRun as reason:
            self.not_run.append(f"{name}: {reason}")

    def target(self, is_met: bool, miss: str) -> None:
        if not is_met:
            self.misses.append(miss)

    def print_not_run(self) -> None:
        if self.not_run:
            print("\nNot run:\n", *(f"- {line}" for line in self.not_run), sep="\n")
