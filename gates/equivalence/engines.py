"""Run queries on one small database after another, on an engine that holds nothing else."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from ...contracts.errors import BenchgateError
from ...contracts.tables import Table
from ...contracts.workload import Query
from ...platforms.engine import Engine
from ...platforms.table_sql import table_scripts
from ...platforms.worker import Worker
from ...storage.tables.arrow import table_of
from ..shrinking.parts import Part
from ..shrinking.sandbox import Sandbox
from .constraints import Row, Rows
from .values import LONGEST_TEXT

HANG_SECONDS = 15
WITHOUT_TRANSACTIONS = re.compile(r"\bengine\W*(myisam|aria)\b", re.IGNORECASE)
Answer = pa.Table | BenchgateError


class RowsRefused(Exception):
    """The tables do not take them: a key repeats under its collation, say, or no partition is for a value."""


class Scratch(Protocol):
    folder: Path
    hangs: int

    @property
    def is_quick(self) -> bool: ...

    def answers(self, rows: Rows, queries: Sequence[Query]) -> list[Answer]: ...


def as_part(table: Table, rows: Sequence[Row]) -> Part:
    return Part(table, table_of(table.columns, rows))


class ScratchEngine:
    """It inserts each database and rolls it back. Without transactions it loads the tables anew, which is slow."""

    def __init__(
        self, engine: type[Engine], start: Callable[[], Worker], tables: Sequence[Table], folder: Path
    ) -> None:
        self.engine, self.folder, self.numbers = engine, folder, count()
        self.sandbox, self.hangs = Sandbox(start, self._file_of, drops=True), 0
        self.tables = {table.name: table for table in tables}
        self.parts = {table.name: as_part(_to_load(table), []) for table in tables}
        self.loaded: Rows = {}
        self.known: dict[tuple[str | Query, ...], list[Answer]] = {}  # up to a quarter of the databases come twice

    @property
    def is_quick(self) -> bool:
        created = (table.layout.create for table in self.tables.values() if table.layout)
        return self.engine.atomic_refresh and not any(map(WITHOUT_TRANSACTIONS.search, created))

    @property
    def title(self) -> str:
        return f"{self.engine.title} {self.sandbox.holding(dict(self.parts)).info.version}"

    def answers(self, rows: Rows, queries: Sequence[Query]) -> list[Answer]:
        """An error in a query is returned, and so is a hang or a crash. Raises RowsRefused."""
        asked = (repr(rows), *(query.for_engine(self.engine) for query in queries))
        if asked in self.known:
            return self.known[asked]
        if not self.is_quick:
            changed = (name for name, own in rows.items() if own != self.loaded.get(name, []))
            self.parts |= {name: as_part(self.parts[name].table, rows[name]) for name in changed}
            self.loaded = {**self.loaded, **rows}
        worker = self.sandbox.holding(dict(self.parts))
        try:
            if self.is_quick:
                filled = ((self.parts[name].table, own) for name, own in rows.items() if own)
                scripts = table_scripts(self.engine.table_script, filled)
                inserts = [sql for script in scripts for sql in script if sql.lower().startswith("insert ")]
                outcomes = worker.answers_with_rows(inserts, queries, HANG_SECONDS)
            else:
                outcomes = [worker.answer_or_error(query, HANG_SECONDS) for query in queries]
        except BenchgateError as error:
            if error.code not in ("QUERY_TIMEOUT", "ENGINE_CRASHED"):
                raise
            if len(queries) > 1:  # to learn which of them it was
                return [self.answers(rows, [query])[0] for query in queries]
            worker.while_waiting()  # raises if the run was cancelled, which kills its engines
            self.hangs += 1
            return [error]
        if outcomes is None:
            raise RowsRefused
        self.known[asked] = [each if isinstance(each, BenchgateError) else each[0] for each in outcomes]
        return self.known[asked]

    def close(self) -> None:
        self.sandbox.close()

    def _file_of(self, part: Part) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return part.write(self.folder / f"{next(self.numbers)}.parquet")


def _to_load(table: Table) -> Table:
    """A text has a length, or MySQL's adapter would take that of the first rows."""
    columns = (replace(c, size=c.size or LONGEST_TEXT * (c.kind == "text")) for c in table.columns)
    return Table(table.name, tuple(columns), table.key, layout=table.layout)
