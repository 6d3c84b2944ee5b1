"""Runs the Spark example on two executors, and compares its rows with those of one xmlgate process on a CSV file."""

from __future__ import annotations

import csv
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import xmlgate_spark
from pyspark.sql import SparkSession

SAMPLE = Path(xmlgate_spark.__file__).parent
COLUMNS = ["account", "reference", "iban", "amount"]
ROWS = 10_000


def write_transfers(path: Path) -> None:
    """An account's rows lie all over the file. Some have a wrong or blank IBAN, and some repeat a reference."""
    chance = random.Random(1)
    ibans = ["DE36999900000000002001", "NL87TEST0000002005"] * 15 + ["DE36999900000000002010", ""]
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for _ in range(ROWS):
            account = f"{chance.randrange(500):05}"
            amount = f"{chance.randrange(1000)}.{chance.randrange(100):02}"
            table.writerow([account, f"Ü&{account}-{chance.randrange(200)}", chance.choice(ibans), amount])


def tally(rows: Iterable[Mapping[str, str]], columns: Sequence[str]) -> Counter[tuple[str, ...]]:
    def cell(row: Mapping[str, str], column: str) -> str:
        # Where a duplicate's first row stands depends on the input: a line of the file, or of the partition.
        return re.sub(r"\S*:\d+(:\d+)?|line \d+", "PLACE", row[column]) if column == "_reasons" else row[column]

    return Counter(tuple(cell(row, column) for column in columns) for row in rows)


def main() -> None:
    spark = SparkSession.builder.master("local-cluster[2,1,1024]").appName("xmlgate-compare")
    for name, value in {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "4",
        "spark.sql.files.maxPartitionBytes": "150000",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    }.items():
        spark = spark.config(name, value)
    with tempfile.TemporaryDirectory() as folder, spark.getOrCreate() as session:
        work = Path(folder)
        write_transfers(work / "transfers.csv")
        command = ["xmlgate", "run", str(SAMPLE / "flow.yaml"), f"--source=transfers={work / 'transfers.csv'}"]
        subprocess.run([*command, f"--out-dir={work}", "--max-rejects=100%", "--quiet"], check=True)

        session.sparkContext.addPyFile(xmlgate_spark.__file__)
        transfers = session.read.csv(str(work / "transfers.csv"), header=True)
        valid, rejects = xmlgate_spark.gate(transfers, SAMPLE / "flow.yaml", keep=["account"], key=["account"])
        for name, frame, columns in [
            ("documents", valid, ["account", "xml"]),
            ("rejects", rejects, [*COLUMNS, "_reasons"]),
        ]:
            with (work / "out" / f"{name}.jsonl").open(encoding="utf-8") as file:
                alone = tally(map(json.loads, file), columns)
            spread = tally((row.asDict() for row in frame.collect()), columns)
            if not alone or alone != spread:
                only = [list(one - other)[:3] for one, other in [(alone, spread), (spread, alone)]]
                sys.exit(f"{name} differ; only in one process: {only[0]}; only on Spark: {only[1]}")
            print(f"{name}: the same {alone.total()} rows from Spark and from one process")
        executors = session.sparkContext.defaultParallelism
        if executors != 2:
            sys.exit(f"the job ran on {executors} executors; expected 2")


if __name__ == "__main__":
    main()
