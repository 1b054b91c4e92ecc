"""Try other values in a query's slots, on the workload's data in DuckDB."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from math import inf, isfinite
from time import monotonic
from typing import TYPE_CHECKING
from uuid import UUID

from sqlglot import exp

from ...contracts.errors import ClientError
from ...sql.literals import Slot, Template, template_of
from ...sql.literals.comparisons import marker
from ...sql.parameters import Scalar, Value, as_text, filled
from ...sql.resolution import Statement, resolve
from ..contents import Contents
from ..data.source import FolderData
from ..query_files import QueryText
from ..scratch import answer_in, blank_answers, rows_in, tables_in_duckdb
from ..screening import checked, runnable

if TYPE_CHECKING:
    import duckdb
    import pyarrow as pa

Draw = Mapping[int, Value]  # a value for some of a template's slots
ProbeOf = Callable[[str, str], "Probe"]  # of a text in a dialect
MOST_DRAWS, MOST_TRIES = 16, 48
ROWS_READ = 1000


class Unsuitable(ClientError):
    """A query cannot get parameters. The reason holds nothing of its text."""

    def __init__(self, reason: str) -> None:
        super().__init__("WORKLOAD_QUERY_INVALID", reason, "", "")


@contextmanager
def probing(contents: Contents, data: FolderData, seconds: float = inf) -> "Iterator[ProbeOf]":
    """A probe starts no query once it is older than `seconds`."""
    with tables_in_duckdb(data, data.files) as connection:
        yield lambda sql, dialect: Probe(
            template_of(sql, dialect), dialect, contents, data, connection, monotonic() + seconds
        )


@dataclass(frozen=True)
class Probe:
    template: Template
    dialect: str
    contents: Contents
    data: FolderData
    connection: "duckdb.DuckDBPyConnection"
    deadline: float
    blanks: list[list[str]] = field(default_factory=list)

    def statement(self, draw: Draw) -> Statement:
        """Raises a ClientError unless it passes the screening for queries."""
        settings, tables = self.contents.settings, self.data.tables
        text = QueryText("The query", with_values(self.template, self.dialect, draw), self.dialect)
        text, _ = checked("", text, settings, self.contents.catalog)
        return resolve(text.source, runnable(text, {}, settings.now, tables), self.dialect, tables)

    def marked(self, slots: Iterable[int] | None = None, others: Draw | None = None) -> Statement:
        """By default with markers in all slots that could become parameters."""
        own = self.template.slots
        slots = (at for at, slot in enumerate(own) if not slot.is_fixed) if slots is None else slots
        markers = {at: (marker(at),) if own[at].items else marker(at) for at in slots}
        return self.statement({**(others or {}), **markers})

    def run(self, statement: Statement, query: exp.Query | None = None) -> "pa.Table | None":
        """A query that is made from the statement, or else its own first rows. None if DuckDB fails or takes long."""
        if monotonic() > self.deadline:
            return None
        return answer_in(self.connection, statement, query or _first_rows(statement))

    def selects_rows(self, statement: Statement, answer: "pa.Table") -> bool:
        """As a run asks it: the answer has rows, and is not that of empty tables."""
        if not self.blanks:
            self.blanks.extend([[], *map(_rows, blank_answers(statement, _first_rows(statement), self.data))])
        return _rows(answer) not in self.blanks


def with_values(template: Template, dialect: str, draw: Draw, texts: Mapping[int, str] = {}) -> str:
    """The slots in `texts` get those, and not their values."""
    changed = {at: value for at, value in draw.items() if at not in texts and value != template.slots[at].value}
    sql = template.with_texts({**texts, **{at: f":_{at}" for at in changed}})
    return filled(sql, dialect, {f"_{at}": value for at, value in changed.items()})


def _first_rows(statement: Statement) -> exp.Query:
    query = statement.resolved
    return query if query.args.get("limit") else query.limit(ROWS_READ)


def _rows(answer: "pa.Table") -> list[str]:
    return sorted(map(repr, rows_in(answer)))


def fit_for(slot: Slot, found: object) -> Scalar | None:
    """A column's value in the form of the slot's literal, and as workload.toml can hold it."""
    written = slot.value[0] if isinstance(slot.value, tuple) else slot.value
    if isinstance(found, datetime):
        with suppress(ValueError):
            if slot.before.endswith(("date", "date(")) or date.fromisoformat(str(written)):
                found = found.date()
    if isinstance(found, UUID) or (isinstance(written, str) and isinstance(found, Scalar)):
        found = as_text(str(found) if isinstance(found, UUID) else found)
    if isinstance(found, Decimal | float | int) and not isinstance(found, bool):
        if not isfinite(found) or abs(found) >= 2**63:
            return None
        return int(found) if found == int(found) and not isinstance(written, float) else float(found)
    is_usable = isinstance(found, Scalar) and len(as_text(found)) <= 1000 and "\0" not in as_text(found)
    return found if is_usable and isinstance(found, Scalar) else None
