"""Applies an xmlgate flow to a DataFrame, with one xmlgate process for each partition.

Run it with `spark-submit xmlgate_spark.py`. Every executor needs xmlgate on its PATH.
"""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkFiles
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StringType, StructField, StructType

# 0 and 1 are verdicts on the data. Anything else means that some rows have none.
VERDICT_CODES = (0, 1)


class Routed(NamedTuple):
    """All columns are text, so that no value changes on its way."""

    valid: DataFrame
    rejects: DataFrame


def gate(rows: DataFrame, flow: Path, *, keep: Sequence[str], key: Sequence[str] = ()) -> Routed:
    """Gives the documents, beside the flow's pass-through columns `keep`, and the rejects with their `_reasons`.

    Rows with the same `key` are one batch; without a key, each row is. The flow's folder goes to the executors.
    """
    # Spark removes its own folder at the end, and unpacks an archive under the archive's name.
    parcel = Path(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()))
    archive = shutil.make_archive(str(parcel / parcel.name), "zip", flow.resolve().parent)
    rows.sparkSession.sparkContext.addArchive(archive)
    shipped = f"{Path(archive).name}/{flow.name}"
    routed = _messages(rows, key).rdd.mapPartitions(lambda messages: _judge(messages, shipped))
    # Both results read this, and each row must be judged once.
    verdicts = rows.sparkSession.createDataFrame(routed, "side string, row string").persist()

    def side(name: str, columns: Sequence[str]) -> DataFrame:
        schema = StructType([StructField(column, StringType()) for column in columns])
        return verdicts.where(sql.col("side") == name).select(sql.from_json("row", schema).alias("row")).select("row.*")

    # `_message` holds a batch that could not be taken as rows.
    return Routed(side("valid", [*keep, "xml"]), side("rejects", [*rows.columns, "_reasons", "_message"]))


def _messages(rows: DataFrame, key: Sequence[str]) -> DataFrame:
    """One column of JSON: a row, or the list of the rows of a key in the order in which they came."""
    keep_nulls = {"ignoreNullFields": "false"}
    if not key:
        return rows.select(sql.to_json(sql.struct("*"), keep_nulls))
    placed = rows.select(*key, sql.monotonically_increasing_id().alias("_place"), sql.struct("*").alias("_row"))
    batches = placed.groupBy(*key).agg(sql.array_sort(sql.collect_list(sql.struct("_place", "_row"))).alias("_batch"))
    return batches.select(sql.to_json(sql.col("_batch._row"), keep_nulls))


def _judge(messages: Iterable[Row], flow: str) -> Iterator[tuple[str, str]]:
    """Runs on an executor. Files stand in for pipes, so that neither process waits for the other."""
    with tempfile.TemporaryFile() as lines, tempfile.TemporaryFile() as verdicts:
        lines.writelines(f"{message[0]}\n".encode() for message in messages)
        lines.seek(0)
        command = ["xmlgate", "run", SparkFiles.get(flow), "--stream", "--allow-empty", "--quiet"]
        run = subprocess.run(command, stdin=lines, stdout=verdicts, stderr=subprocess.PIPE, check=False)
        if run.returncode not in VERDICT_CODES:
            raise RuntimeError(f"xmlgate ended with {run.returncode}: {run.stderr.decode(errors='replace')}")
        verdicts.seek(0)
        for line in verdicts:
            # A float would turn 5.80 into 5.8.
            verdict = json.loads(line, parse_float=str, parse_int=str)
            yield from ((side, json.dumps(row)) for side in ("valid", "rejects") for row in verdict[side])


def main() -> None:
    here = Path(__file__).parent
    spark = SparkSession.builder.appName("xmlgate").getOrCreate()
    transfers = spark.read.csv(str(here / "transfers.csv"), header=True)
    valid, rejects = gate(transfers, here / "flow.yaml", keep=["account"], key=["account"])
    valid.show(truncate=False)
    rejects.show(truncate=False)


if __name__ == "__main__":
    main()
