"""What a workload knows about its own data, so that a job's counts can be held against it."""

from dataclasses import dataclass, field


@dataclass
class Facts:
    records: int = 0
    # The records that carry a fault. Each has one.
    faulty: int = 0
    # Rows of all the source tables, and those of them that belong to a faulty record.
    rows: int = 0
    faulty_rows: int = 0
    # The size of all the records as XML in UTF-8.
    xml_bytes: int = 0
    # How much of that is child rows.
    child_bytes: int = 0
    faults: dict[str, int] = field(default_factory=dict)

    @property
    def sound(self) -> int:
        return self.records - self.faulty

    def add(self, rows: int = 1, fault: str | None = None) -> None:
        """Counts one record."""
        self.records += 1
        self.rows += rows
        if fault:
            self.faulty += 1
            self.faulty_rows += rows
            self.faults[fault] = self.faults.get(fault, 0) + 1
