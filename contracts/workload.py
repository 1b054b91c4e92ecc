"""The work that a benchmark hands to an engine. It crosses into the worker process."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .tables import Table

SamplePhase = Literal["warmup", "power", "throughput", "maintenance", "cold", "concurrency"]

# Features of SQL that a workload may say its queries need, and that an engine's older releases may lack.
COMMA_JOINS = "joins written as a list of tables in FROM"
JOIN_FILTERS = "join conditions other than equality"
SUBQUERIES = "EXISTS, and comparisons with a subquery"
CORRELATED_SUBQUERIES = "comparisons with a correlated subquery"


class Folder(str):
    """The path of a workload. JSON cannot make one, so no request from the UI, the API or MCP can hold one."""

    def __fspath__(self) -> str:
        return str(Path(str(self)).expanduser())


class AsWritten(str):
    """What `Query.translate` gives for the engine that the text was written for."""


@dataclass(frozen=True)
class Query:
    id: str
    parameters: tuple[str, ...]
    statements: tuple[str, ...]  # standard SQL, timed together; each gives one answer
    dataframe: str | None = None  # the same in Polars expressions: `module:function`, of the tables and the parameters
    # For statements in another dialect: gives one as an engine's class needs it. It stays in the parent process.
    translate: Callable[[str, Any], str] | None = field(default=None, compare=False, repr=False)
    as_written: bool = False  # by the user, for the engine that gets it, so no rule of ours applies

    @property
    def is_private(self) -> bool:
        """Its text is a user's own, and stays in the home folder, as do the plans that quote it."""
        return self.translate is not None

    def for_engine(self, engine: Any) -> "Query":
        if not self.translate:
            return self
        texts = [self.translate(sql, engine) for sql in self.statements]
        return Query(self.id, self.parameters, tuple(map(str, texts)), as_written=isinstance(texts[0], AsWritten))


@dataclass(frozen=True)
class Staged:
    """A Parquet file that the changes of a refresh can read as a table."""

    table: Table
    file: Path
    uri: str | None = None  # of a copy, alone in its folder, if the engine reads its data from an object store

    @property
    def address(self) -> Path | str:
        return self.uri or self.file


@dataclass(frozen=True)
class Insert:
    table: str
    select: str  # gives the new rows, with the table's columns in order


@dataclass(frozen=True)
class Delete:
    table: str
    columns: tuple[str, ...]
    select: str  # gives the values of those columns in the rows to delete


@dataclass(frozen=True)
class Refresh:
    """Changes that are timed together, staging included, and are one transaction where the engine has them."""

    id: str
    parameters: tuple[str, ...]
    rows: int = 0  # in the staged files
    staged: tuple[Staged, ...] = ()
    changes: tuple[Insert | Delete, ...] = ()


Operation = Query | Refresh


@dataclass(frozen=True)
class Stream:
    """Operations that one session runs one after another."""

    number: int
    operations: tuple[Operation, ...]

    @property
    def refreshes(self) -> bool:
        return any(isinstance(operation, Refresh) for operation in self.operations)


@dataclass(frozen=True)
class Pass:
    """One test on one clock. Its waves run in turn, and the streams of a wave at once.

    Queries never share a wave with a refresh, so that every answer belongs to a known state of the data.
    """

    phase: SamplePhase
    iteration: int
    waves: tuple[tuple[Stream, ...], ...]

    @property
    def operations(self) -> list[Operation]:
        return [operation for wave in self.waves for stream in wave for operation in stream.operations]
