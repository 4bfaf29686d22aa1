"""A copy of a data set to measure on, so that every run starts from the same facts."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from brier_cup.core.errors import Refused

DATABASE, ZIPS = "brier-cup.sqlite3", "downloads"


@contextmanager
def copy_of(folder: Path, database_url: str) -> Iterator[tuple[Path, str]]:
    """The copy's data folder and database URL."""
    with TemporaryDirectory(prefix="brier-cup-benchmark-") as scratch:
        if (folder / ZIPS).is_dir():  # or `serve` would begin by building them all
            shutil.copytree(folder / ZIPS, Path(scratch, ZIPS))
        if database_url:
            with _postgresql(database_url) as url:
                yield Path(scratch), url
            return
        if not (folder / DATABASE).is_file():
            raise Refused(f"{folder} holds no data set. `python -m benchmarks generate` makes one.")
        with (
            closing(sqlite3.connect(folder / DATABASE)) as original,
            closing(sqlite3.connect(Path(scratch, DATABASE))) as copy,
        ):
            original.backup(copy)
        yield Path(scratch), ""


@contextmanager
def _postgresql(database_url: str) -> Iterator[str]:
    parts = urlsplit(database_url)
    original, name = parts.path.lstrip("/"), f"brier_cup_benchmark_{os.getpid()}"

    def run(statement: str) -> None:
        names = {"copy": sql.Identifier(name), "original": sql.Identifier(original)}
        try:
            with psycopg.connect(database_url, dbname="postgres", autocommit=True) as server:
                server.execute(sql.SQL(statement).format(**names))
        except psycopg.Error as error:
            raise Refused(f"Cannot work on a copy of {original}: {error}") from None

    run("CREATE DATABASE {copy} TEMPLATE {original}")
    try:
        yield parts._replace(path=f"/{name}").geturl()
    finally:
        run("DROP DATABASE {copy} WITH (FORCE)")
