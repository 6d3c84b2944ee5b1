"""Applies an xmlgate flow to a DataFrame, with one xmlgate process for each partition.

Run it with `spark-submit xmlgate_spark.py`. Every executor needs xmlgate on its PATH.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import SparkFiles
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import (
    ArrayType,
    DataType,
    DoubleType,
    FloatType,
    MapType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
)

# 0 and 1 are verdicts on the data. Anything else means that some rows have none.
VERDICT_CODES = (0, 1)
# By default Spark leaves out nulls, and cuts timestamps to milliseconds.
JSON_OPTIONS = {
    "ignoreNullFields": "false",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}
# Java writes a float without an exponent at these powers of ten.
PLAIN_MAGNITUDES = range(-3, 7)
NO_MICROSECONDS = re.compile(r"(\.\d{3})000")


class Routed(NamedTuple):
    """All columns are text, so that no value changes on its way."""

    valid: DataFrame
    rejects: DataFrame


def gate(rows: DataFrame, flow: Path, *, keep: Sequence[str], key: Sequence[str] = ()) -> Routed:
    """Gives the documents, beside the flow's pass-through columns `keep`, and the rejects with their `_reasons`.

    Rows with the same `key` are one batch. Without a key each row is, and a flow that looks at several rows raises a
    ValueError. The flow's folder goes to the executors.
    """
    if len(set(rows.columns)) < len(rows.columns):
        raise ValueError("two columns have the same name, so one would be lost; rename or drop it")
    # Spark removes its own folder at the end, and unpacks an archive under the archive's name.
    parcel = Path(tempfile.mkdtemp(dir=SparkFiles.getRootDirectory()))
    archive = shutil.make_archive(str(parcel / parcel.name), "zip", flow.resolve().parent)
    rows.sparkSession.sparkContext.addArchive(archive)
    shipped = f"{Path(archive).name}/{flow.name}"
    if not key:
        _refuse_checks_across_rows(rows.sparkSession, shipped)
    kind = ArrayType(rows.schema) if key else rows.schema
    routed = _messages(rows, key).rdd.mapPartitions(lambda messages: _judge(messages, kind, shipped))
    # Both results read this, and each row must be judged once.
    verdicts = rows.sparkSession.createDataFrame(routed, "side string, row string").persist()

    def side(name: str, columns: Sequence[str]) -> DataFrame:
        schema = StructType([StructField(column, StringType()) for column in columns])
        return verdicts.where(sql.col("side") == name).select(sql.from_json("row", schema).alias("row")).select("row.*")

    # `_message` holds a batch that could not be taken as rows.
    return Routed(side("valid", [*keep, "xml"]), side("rejects", [*rows.columns, "_reasons", "_message"]))


def _refuse_checks_across_rows(session: SparkSession, flow: str) -> None:
    """Asks on an executor, since the driver needs no xmlgate. The answer to a list without rows describes the flow."""
    probe = session.sparkContext.parallelize(["[]"], 1)
    [parts] = probe.mapPartitions(lambda lines: (answer["across_rows"] for answer in _answers(lines, flow))).collect()
    if parts:
        raise ValueError(
            f"{Path(flow).name} looks at several rows in: {', '.join(parts)}. Without a key each row would be checked "
            "alone; pass key=[...] with the columns whose rows belong together"
        )


def _messages(rows: DataFrame, key: Sequence[str]) -> DataFrame:
    """One column of JSON: a row, or the list of the rows of a key in the order in which they came."""
    row = sql.to_json(sql.struct("*"), JSON_OPTIONS)
    if not key:
        return rows.select(row)
    # The rows are text before they are sorted, since Spark cannot sort one that holds a map.
    placed = rows.select(*key, sql.monotonically_increasing_id().alias("_place"), row.alias("_row"))
    batches = placed.groupBy(*key).agg(sql.array_sort(sql.collect_list(sql.struct("_place", "_row"))).alias("_batch"))
    return batches.select(sql.concat(sql.lit("["), sql.array_join("_batch._row", ","), sql.lit("]")))


def _exact(value: Any, kind: DataType) -> str:
    """Spells a value of Spark's JSON as XML Schema reads it. Spark gives large and small numbers an exponent.

    A number stays a JSON number: as text, `1.500` could be read in two ways.
    """
    if value is None:
        return "null"
    if isinstance(value, list):
        of_item = kind.elementType if isinstance(kind, ArrayType) else kind
        return "[" + ",".join(_exact(item, of_item) for item in value) + "]"
    if isinstance(value, dict):
        members = (f"{json.dumps(name)}:{_exact(item, _member_type(kind, name))}" for name, item in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(kind, (FloatType, DoubleType)):
        if isinstance(value, str):
            return json.dumps(value.replace("Infinity", "INF"))
        # Python finds the shortest digits of a double, which Java before version 19 does not always.
        shortest = Decimal(repr(float(value))) if isinstance(kind, DoubleType) else value
        return f"{value:f}" if value.adjusted() in PLAIN_MAGNITUDES else f"{shortest.normalize():f}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(kind, (TimestampType, TimestampNTZType)):
        return json.dumps(NO_MICROSECONDS.sub(r"\1", value))
    return json.dumps(value)


def _member_type(kind: DataType, name: str) -> DataType:
    if isinstance(kind, StructType):
        return kind[name].dataType
    return kind.valueType if isinstance(kind, MapType) else kind


def _judge(messages: Iterable[Row], kind: DataType, flow: str) -> Iterator[tuple[str, str]]:
    """Runs on an executor. `kind` is the type of a message."""
    lines = (_exact(json.loads(message[0], parse_float=Decimal), kind) for message in messages)
    for answer in _answers(lines, flow):
        yield from ((side, json.dumps(row)) for side in ("valid", "rejects") for row in answer[side])


def _answers(messages: Iterable[str], flow: str) -> Iterator[dict[str, Any]]:
    """Files stand in for pipes, so that neither process waits for the other."""
    with tempfile.TemporaryFile() as lines, tempfile.TemporaryFile() as answers:
        lines.writelines(f"{message}\n".encode() for message in messages)
        lines.seek(0)
        command = ["xmlgate", "run", SparkFiles.get(flow), "--stream", "--allow-empty", "--quiet"]
        run = subprocess.run(command, stdin=lines, stdout=answers, stderr=subprocess.PIPE, check=False)
        if run.returncode not in VERDICT_CODES:
            raise RuntimeError(f"xmlgate ended with {run.returncode}: {run.stderr.decode(errors='replace')}")
        answers.seek(0)
        # A float would turn 5.80 into 5.8.
        yield from (json.loads(line, parse_float=str, parse_int=str) for line in answers)


def main() -> None:
    here = Path(__file__).parent
    spark = SparkSession.builder.appName("xmlgate").getOrCreate()
    transfers = spark.read.csv(str(here / "transfers.csv"), header=True)
    valid, rejects = gate(transfers, here / "flow.yaml", keep=["account"], key=["account"])
    valid.show(truncate=False)
    rejects.show(truncate=False)


if __name__ == "__main__":
    main()
