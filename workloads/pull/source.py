"""What a database must do to be pulled: list its tables, describe them, and write each as Parquet."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ...contracts.redaction import redacted
from ...platforms.failures import engine_error
from ..data.casts import identifier
from .columns import Column

MARK = "benchgate_pull"  # in each statement, so that the next pull tells ours from the user's in the server's log
Advance = Callable[[int], object]  # is told of the rows that were written since its last call


class LeftOut(Exception):
    """With the reason why a table cannot be in a workload."""


@dataclass(frozen=True)
class Listed:
    """A table or a view. The sizes are the source's estimates."""

    schema: str
    name: str
    rows: int = 0
    bytes: int = 0
    is_view: bool = False
    problem: str = ""  # why it cannot be pulled

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name

    def quoted(self, quote: str = '"') -> str:
        return f"{identifier(self.schema, quote)}.{identifier(self.name, quote)}"


@dataclass(frozen=True)
class Table:
    sql: str  # its name on the source
    columns: Sequence[Column]
    create: str
    indexes: Sequence[str] = ()  # and any other statements that lay it out
    in_snapshot: bool = True
    note: str = ""

    def select(self, values: Iterable[str]) -> str:
        return f"select {', '.join(values)} from {self.sql} as {MARK}"


class Source(ABC):
    """One session, which can only read."""

    title: ClassVar[str]
    dialect: ClassVar[str]
    errors: ClassVar[tuple[type[Exception], ...]]  # of its driver
    sums: Mapping[str, str]  # `SUMS`, with the forms that differ on this engine
    connection: Any
    url = ""
    database = ""  # the only schema that is pulled, unless tables of others are named

    def rows(self, sql: str, doing: str = "A query") -> list[tuple[Any, ...]]:
        """The session stays usable after a failure."""
        with self.explained(doing):
            return self._rows(f"/* {MARK} */ {sql}")

    @contextmanager
    def explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (*self.errors, pa.ArrowInvalid) as error:
            failure = engine_error("PULL_FAILED", f"{doing} failed on {self.title}", error)
            failure.message = redacted(failure.message, self.url)
            raise failure from None

    def _rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    @abstractmethod
    def listing(self) -> list[Listed]: ...

    def snapshot(self, tables: Sequence[Listed]) -> AbstractContextManager[object]:
        """Within it, every statement sees the tables as they were at one moment, if the engine can do that."""
        return nullcontext()

    @abstractmethod
    def describe(self, table: Listed) -> Table: ...

    @abstractmethod
    def view(self, view: Listed) -> str:
        """The statement that creates it."""

    def types(self) -> list[str]:
        """The statements that create the user's own types."""
        return []

    @abstractmethod
    def write(self, table: Table, file: Path, advance: Advance) -> None: ...

    def close(self) -> None:
        self.connection.close()


def engine_problem(engine: str | None, local_engines: str) -> str:
    """To read a table of another engine would reach another system, or take messages off its queue."""
    is_local = not engine or re.fullmatch(local_engines, engine)
    return "" if is_local else f"its engine, {engine}, keeps no rows of its own"
