"""Keeps each workload in a folder of its own, made when a case first asks for it."""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

from .data.facts import Facts
from .data.tables import COPIES

BENCHES = Path(__file__).resolve().parent
PROJECT = BENCHES.parent

Workload = Callable[[Path, int, Random], Facts]


@dataclass(frozen=True)
class Data:
    folder: Path
    facts: Facts

    def derived(self, name: str, source: str, convert: Callable[[Path, Path], None]) -> str:
        """Makes the file `name` from `source`, once."""
        if not (self.folder / name).exists():
            unfinished = self.folder / "unfinished"
            unfinished.unlink(missing_ok=True)
            convert(self.folder / source, unfinished)
            unfinished.rename(self.folder / name)
        return name

    def table(self, stem: str, ending: str) -> str:
        """The name of a copy of a CSV file in another format."""
        return self.derived(f"{stem}.{ending}", f"{stem}.csv", COPIES[ending])

    def yaml(self, stem: str, keys: Mapping[str, object]) -> str:
        """Writes a flow or a rules file, and gives its name."""
        (self.folder / f"{stem}.yaml").write_text(json.dumps(keys, indent=2))
        return f"{stem}.yaml"


@dataclass(frozen=True)
class Store:
    root: Path
    seed: int
    scale: float

    def scaled(self, factor: float) -> "Store":
        return Store(self.root, self.seed, self.scale * factor)

    def get(self, workload: Workload, full_count: int) -> Data:
        """`full_count` is the number of records at scale 1."""
        count = max(3, round(full_count * self.scale))
        folder = self.root / f"{workload.__name__}-{count}-seed{self.seed}"
        facts = folder / "facts.json"
        if not facts.exists():
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(BENCHES / "files", folder)
            facts.write_text(json.dumps(asdict(workload(folder, count, Random(self.seed)))))
        return Data(folder, Facts(**json.loads(facts.read_text())))
