"""Runs the Spark example on two executors, and compares its rows with those of one xmlgate process on a CSV file.

It also sends typed columns through, and leaves out a key that the flow needs.
"""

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
from pyspark.sql import DataFrame, SparkSession

SAMPLE = Path(xmlgate_spark.__file__).parent
COLUMNS = ["account", "reference", "iban", "amount"]
ROWS = 10_000
# An expression of Spark SQL, and the text that it must be in the XML. The session's time zone is Berlin's.
TYPED = {
    "timestamp'2027-03-01 08:30:00.123456Z'": "2027-03-01T09:30:00.123456+01:00",
    "timestamp'2027-10-31 01:30:00.5Z'": "2027-10-31T02:30:00.500+01:00",
    "timestamp'2027-10-31 00:30:00Z'": "2027-10-31T02:30:00.000+02:00",
    "timestamp_ntz'2027-03-01 08:30:00.000001'": "2027-03-01T08:30:00.000001",
    "date'2027-03-01'": "2027-03-01",
    "cast(0 as decimal(38, 18))": "0.000000000000000000",
    "cast('0.00000012' as decimal(10, 8))": "0.00000012",
    "cast('1.5' as decimal(10, 3))": "1.500",
    "cast('12345678901234567890.123456789012345678' as decimal(38, 18))": "12345678901234567890.123456789012345678",
    "12500000.5D": "12500000.5",
    "2E23D": "200000000000000000000000",
    "0.00001D": "0.00001",
    "0D": "0.0",
    "0.1F": "0.1",
    "12500000F": "12500000",
    "double('-Infinity')": "-INF",
    "9223372036854775807L": "9223372036854775807",
    "'1.0E7'": "1.0E7",
    "1E7D": "10000000",
}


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


def check_typed_values(session: SparkSession, folder: Path) -> None:
    """The flow looks at one row at a time, so it runs with a key and without."""
    elements = "".join(f"<v>{{c{number}}}</v>" for number in range(len(TYPED)))
    template = f"<all xmlns:g='urn:xmlgate'><row g:each='$rows'>{elements}</row></all>"
    folder.mkdir()
    (folder / "flow.yaml").write_text(json.dumps({"sources": {"rows": {}}, "template": template}), encoding="utf-8")
    rows = session.range(1).selectExpr(*(f"{value} as c{number}" for number, value in enumerate(TYPED)))
    # A nested column that the flow does not read must not be in the way.
    rows = rows.selectExpr("*", "named_struct('a', array(1E7D, null), 'b', map('k', 0.5)) as nested")
    for key in [], ["c0"]:
        valid, rejects = xmlgate_spark.gate(rows, folder / "flow.yaml", keep=[], key=key)
        written = [text for row in valid.collect() for text in re.findall("<v>(.*?)</v>", row.xml)]
        if written != list(TYPED.values()):
            sys.exit(f"typed values changed: {written}; rejects: {rejects.collect()}")
    print(f"typed values: all {len(TYPED)} are exact")


def check_refusal(transfers: DataFrame) -> None:
    try:
        xmlgate_spark.gate(transfers, SAMPLE / "flow.yaml", keep=["account"])
    except ValueError as refusal:
        if "in: the rule reference, g:group-by on Transfers" not in str(refusal):
            raise
        print(f"without a key: {refusal}")
    else:
        sys.exit("a flow with checks across rows ran without a key")


def main() -> None:
    spark = SparkSession.builder.master("local-cluster[2,1,1024]").appName("xmlgate-compare")
    for name, value in {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.session.timeZone": "Europe/Berlin",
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
        check_refusal(transfers)
        check_typed_values(session, work / "typed")
        executors = session.sparkContext.defaultParallelism
        if executors != 2:
            sys.exit(f"the job ran on {executors} executors; expected 2")


if __name__ == "__main__":
    main()
