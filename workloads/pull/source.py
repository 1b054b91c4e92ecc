"""What a database must do to be pulled: list its tables, describe them, and write each as Parquet."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ...contracts.redaction import redacted
from ...platforms.failures import engine_error

MARK = "benchgate_pull"  # in each statement, so that the next pull tells ours from the user's in the server's log
PRIME = 1_000_000_007  # integers are summed by their remainders, which overflow in no engine
TEXT, BINARY, DATE, BOOL = pa.string(), pa.binary(), pa.date32(), pa.bool_()
TIMESTAMP, INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")
SUMS = {
    "integer": f"sum({{0}} % {PRIME})",
    "decimal": "sum({0})",
    "boolean": "count(case when {0} then 1 end)",
    # No terms cancel, so rounding stays small beside the sum. A changed sign still shows.
    "float": "sum(case when abs({0}) < 1e290 then 2e0 * abs({0}) + {0} end)",
}
Advance = Callable[[int], object]  # is told of the rows that were written since its last call


class LeftOut(Exception):
    """With the reason why a table cannot be in a workload."""


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType  # in the Parquet file
    sql: str  # gives its value on the source
    fits: str = ""  # a condition. If a value fails it, `otherwise` takes the place of this column
    otherwise: "Column | None" = None
    declared: str = ""  # its type in schema.sql, if that cannot be the source's
    note: str = ""

    @property
    def kind(self) -> str:
        """Says how it is summed."""
        kinds = {
            "integer": pa.types.is_integer,
            "decimal": lambda held: pa.types.is_decimal(held) and held.precision <= 28,  # or its sum could overflow
            "boolean": pa.types.is_boolean,
            "float": lambda held: pa.types.is_floating(held) or pa.types.is_decimal(held),
            "time": pa.types.is_temporal,
            "binary": pa.types.is_binary,
        }
        return next((kind for kind, is_so in kinds.items() if is_so(self.type)), "text")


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


@dataclass(frozen=True)
class Table:
    sql: str  # its name on the source
    columns: Sequence[Column]
    create: str
    indexes: Sequence[str] = ()  # and any other statements that lay it out
    in_snapshot: bool = True
    note: str = ""


class Source(ABC):
    """One session, which can only read."""

    title: ClassVar[str]
    dialect: ClassVar[str]
    errors: ClassVar[tuple[type[Exception], ...]]  # of its driver
    sums: Mapping[str, str]  # for each kind of column: `SUMS`, bytes, or microseconds since 1970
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

    @abstractmethod
    def _rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def listing(self) -> list[Listed]: ...

    @abstractmethod
    def snapshot(self, tables: Sequence[Listed]) -> AbstractContextManager[object]:
        """Within it, every statement sees the tables as they were at one moment."""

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

    @abstractmethod
    def close(self) -> None: ...


def select(values: Iterable[str], table: Table) -> str:
    return f"select {', '.join(values)} from {table.sql} as {MARK}"


def decimal_type(precision: int, scale: int) -> pa.DataType:
    """Text, if not every engine has such a decimal."""
    return pa.decimal128(precision, scale) if 0 <= scale <= precision <= 38 and precision else TEXT
