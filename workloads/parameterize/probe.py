"""Try other values in a query's slots, on the workload's data in DuckDB."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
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
from ...sql.ddl.catalog import Catalog
from ...sql.literals import Slot, Template, template_of
from ...sql.literals.comparisons import Comparison, comparisons, marker
from ...sql.parameters import Scalar, Value, as_text, filled
from ...sql.resolution import Statement, resolve
from ...sql.statements import if_possible
from ...sql.translation import translate
from ..data.source import FolderData
from ..query_files import QueryText
from ..scratch import scratch_answer, tables_in_duckdb, within_patience
from ..screening import checked, runnable
from ..settings import Settings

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
def probing(settings: Settings, catalog: Catalog, data: FolderData, seconds: float = inf) -> "Iterator[ProbeOf]":
    """A probe starts no query once it is older than `seconds`."""
    with tables_in_duckdb(data, data.files) as connection:
        yield lambda sql, dialect: Probe(
            template_of(sql, dialect), dialect, settings, catalog, data, connection, monotonic() + seconds
        )


@dataclass(frozen=True)
class Probe:
    template: Template
    dialect: str
    settings: Settings
    catalog: Catalog
    data: FolderData
    connection: "duckdb.DuckDBPyConnection"
    deadline: float
    blank_answers: list[list[str] | None] = field(default_factory=list)

    def statement(self, draw: Draw) -> Statement:
        """Raises a ClientError unless it passes the screening for queries."""
        changed = {slot: value for slot, value in draw.items() if value != self.template.slots[slot].value}
        sql = self.template.with_texts({slot: f":_{slot}" for slot in changed})
        sql = filled(sql, self.dialect, {f"_{slot}": value for slot, value in changed.items()})
        text, _ = checked("", QueryText("The query", sql, self.dialect), self.settings, self.catalog)
        return resolve(
            text.source, runnable(text, {}, self.settings.now, self.data.tables), self.dialect, self.data.tables
        )

    def marked(self, slots: Iterable[int] | None = None, others: Draw | None = None) -> Statement:
        """By default with markers in all slots that could become parameters."""
        own = self.template.slots
        slots = (at for at, slot in enumerate(own) if not slot.is_fixed) if slots is None else slots
        return self.statement(
            {**(others or {}), **{at: (marker(at),) if own[at].items else marker(at) for at in slots}}
        )

    def comparisons(self, slots: Collection[int] | None = None, others: Draw | None = None) -> list[Comparison]:
        return comparisons(self.marked(slots, others))

    def run(self, statement: Statement, query: exp.Query | None = None) -> "pa.Table | None":
        """A query that is made from the statement, or else its own first rows. None if DuckDB fails or takes long."""
        if monotonic() > self.deadline:
            return None
        with within_patience(self.connection), if_possible():
            return self.connection.sql(translate(statement, query or _first_rows(statement), "duckdb")).to_arrow_table()
        return None

    def selects_rows(self, statement: Statement, answer: "pa.Table") -> bool:
        """As a run asks it: the answer is not that of empty tables, nor that with the largest one empty."""
        if not self.blank_answers:
            largest = max(sorted(statement.tables), key=self.data.rows.__getitem__)
            for empty in {frozenset(statement.tables), frozenset([largest])}:
                blank = scratch_answer(statement, _first_rows(statement), self.data, empty)
                self.blank_answers.append(_rows(blank) if blank else None)
        return answer.num_rows > 0 and _rows(answer) not in self.blank_answers


def _first_rows(statement: Statement) -> exp.Query:
    query = statement.resolved
    return query if query.args.get("limit") else query.limit(ROWS_READ)


def _rows(answer: "pa.Table") -> list[str]:
    return sorted(map(repr, zip(*(column.to_pylist() for column in answer.columns), strict=True)))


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
