"""Loads and counts rows in the servers that the scripts in scripts/ start on loopback."""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .data.tables import rows_of
from .job import Count, NotRun


class Postgres:
    def __init__(self) -> None:
        if "TEST_POSTGRES_PORT" not in os.environ:
            raise NotRun("needs the server of scripts/with-postgres.sh")
        password, port = quote(os.environ["TEST_POSTGRES_PASSWORD"], safe=""), os.environ["TEST_POSTGRES_PORT"]
        self.url = f"postgres://tester:{password}@127.0.0.1:{port}/postgres?sslmode=disable"

    def sql(self, statement: str, rows: bytes = b"") -> str:
        psql = ["psql", self.url, "--no-psqlrc", "--quiet", "--tuples-only", "--command", statement]
        return subprocess.run(psql, input=rows, check=True, capture_output=True).stdout.decode()

    def drop(self, table: str) -> None:
        self.sql(f"drop table if exists {table}")

    def load(self, table: Path) -> None:
        self.drop(table.stem)
        self.sql(f"create table {table.stem} ({', '.join(f'{name} text' for name in next(rows_of(table)))})")
        self.sql(f"copy {table.stem} from stdin (format csv, header, encoding 'UTF8')", table.read_bytes())
        self.sql(f"vacuum {table.stem}")

    def rows(self, table: str, expected: int) -> Count:
        return Count(f"rows of {table}", expected, lambda _: int(self.sql(f"select count(*) from {table}")))


class MariaDb:
    def __init__(self) -> None:
        if "TEST_MARIADB_PORT" not in os.environ:
            raise NotRun("needs the server of scripts/with-mariadb.sh")
        self.password, self.port = os.environ["TEST_MARIADB_PASSWORD"], os.environ["TEST_MARIADB_PORT"]
        self.url = (
            f"odbc:Driver=MariaDB;Server=127.0.0.1;Port={self.port};Database=bench;UID=tester;PWD={self.password}"
        )

    def sql(self, statements: str) -> str:
        login = ["--host=127.0.0.1", f"--port={self.port}", "--user=tester", f"--password={self.password}"]
        client = ["mariadb", "--no-defaults", *login, "--local-infile", "--skip-column-names"]
        script = f"create database if not exists bench character set utf8mb4; use bench; {statements}"
        return subprocess.run(client, input=script, check=True, capture_output=True, text=True).stdout

    def drop(self, table: str) -> None:
        self.sql(f"drop table if exists `{table}`")

    def load(self, table: Path) -> None:
        columns = ", ".join(f"`{name}` text" for name in next(rows_of(table)))
        self.sql(
            f"create or replace table `{table.stem}` ({columns}) engine = InnoDB;"
            f"load data local infile '{table}' into table `{table.stem}` character set utf8mb4 "
            "fields terminated by ',' optionally enclosed by '\"' escaped by '' ignore 1 lines"
        )

    def rows(self, table: str, expected: int) -> Count:
        return Count(f"rows of {table}", expected, lambda _: int(self.sql(f"select count(*) from `{table}`")))


class Broker:
    def __init__(self) -> None:
        if "BROKER_PORT" not in os.environ:
            raise NotRun("needs the broker of scripts/rabbitmq.sh")
        password = quote(os.environ["BROKER_PASSWORD"], safe="")
        self.url = f"amqp://gate:{password}@127.0.0.1:{os.environ['BROKER_PORT']}"

    def queue(self, address: str) -> dict[str, str]:
        """As a flow names it."""
        return {"queue": self.url, "address": address}

    @contextmanager
    def channel(self, address: str) -> Iterator[Any]:
        # Only the cases with a queue need it.
        import pika

        with pika.BlockingConnection(pika.URLParameters(self.url)) as connection:
            channel = connection.channel()
            channel.queue_declare(address, durable=True)
            yield channel

    def fill(self, address: str, bodies: Iterable[str]) -> None:
        with self.channel(address) as channel:
            # The commit returns when the broker has them all.
            channel.tx_select()
            for body in bodies:
                channel.basic_publish("", address, body.encode())
            channel.tx_commit()

    def messages(self, address: str, expected: int) -> Count:
        """Counting empties the queue."""

        def found(_: Path) -> int:
            with self.channel(address) as channel:
                return int(channel.queue_purge(address).method.message_count)

        return Count(f"messages in {address}", expected, found)
