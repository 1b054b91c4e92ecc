"""The contract suite's tables of real data: every kind of column, duplicate rows, no key, and names to be quoted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import polars as pl
import pytest

from ...contracts.storage import StorageFormat
from ...contracts.tables import Column, Kind, Table
from ...storage.tables.arrow import table_of
from ..limits import Limit
from .data import Row

REAL = Table(
    "Real data.2",
    (
        Column("Mixed Case", "int64", nullable=True),
        Column("order", "float64", nullable=True),
        Column('is.it\'s "so"?', "bool", nullable=True),
        Column("größe (µm) %s", "text", nullable=True),
        Column("from", "timestamp", nullable=True),
        Column("到着", "timestamptz", nullable=True),
        Column("date", "date", nullable=True),
        Column("1st", "decimal", 38, 10, nullable=True),
    ),
)
_REAL_VALUES = (
    [2**63 - 1, -(2**63), 0],
    [float("nan"), float("inf"), float("-inf"), 0.1 + 0.2, 5e-324, 1.7976931348623157e308],
    [True, False],
    ["", " a ", 'it\'s "so"', "one\r\ntwo\n\\.\n\t", "\\N", "NULL", "C:\\", "東京 мир سلام 🙂", "x" * 70_000],
    [datetime(2026, 3, 8, 2, 30, 0, 1), datetime(1901, 1, 1), datetime(1969, 12, 31, 23, 59, 59, 999_999)],
    [
        datetime(2026, 11, 1, 5, 30, 0, 1, UTC),
        datetime(2026, 11, 1, 6, 30, tzinfo=UTC),
        datetime(1901, 1, 1, tzinfo=UTC),
    ],
    [date(1900, 1, 1), date(2299, 12, 31)],
    [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("0.0000000001")],
)
_DISTINCT_ROWS: list[Row] = [tuple(values[row % len(values)] for values in _REAL_VALUES) for row in range(9)]
REAL_ROWS: list[Row] = [*_DISTINCT_ROWS, *_DISTINCT_ROWS[:2], *[(None,) * len(REAL.columns)] * 2]
RESERVED = Table(
    "select", (Column("group", "text"), Column("Day", "date"), Column("user", "text", nullable=True)), ("group",)
)
RESERVED_ROWS: list[Row] = [("a", date(2026, 1, 1), None), ("b", date(2026, 1, 2), "")]
EMPTY = replace(REAL, name="Empty")
INSTANTS = Table("instants", (Column("instant", "timestamptz"),))
INSTANT = datetime(2026, 7, 1, 1, 30, tzinfo=UTC)  # in New York, where the suite's engines run, still in June
FINITE = Table("finite", (Column("number", "float64"),))  # for an engine that cannot hold the floats of REAL
NUL = Table("nul", (Column("note", "text"),))

STAND_INS: dict[type, tuple[Kind, Callable[[Any], object]]] = {
    Decimal: ("decimal", lambda value: pytest.approx(float(value), rel=4e-16, abs=0)),  # to the last bit but one
    date: ("date", str),
    bool: ("bool", int),
}


def real_tables(limits: Sequence[Limit], storage: StorageFormat = "native") -> dict[Table, list[Row]]:
    """Without the columns that an engine says it cannot hold."""
    tables = {}
    finite = [(number,) for number in _REAL_VALUES[1][3:]]
    for table, rows in {REAL: REAL_ROWS, RESERVED: RESERVED_ROWS, EMPTY: [], FINITE: finite, NUL: [("a\0b",)]}.items():
        kept = [n for n, column in enumerate(table.columns) if _fits(column, [row[n] for row in rows], limits, storage)]
        if kept:
            columns = tuple(table.columns[n] for n in kept)
            key = tuple(column.name for column in columns if column.name in table.key)
            tables[replace(table, columns=columns, key=key)] = [tuple(row[n] for n in kept) for row in rows]
    return tables


def _fits(column: Column, values: Sequence[object], limits: Sequence[Limit], storage: StorageFormat) -> bool:
    rows = pl.DataFrame(table_of([column], [[value] for value in values])).lazy()
    return not any(limit.covers(column, storage) and limit.is_met_in(rows, column) for limit in limits)


def as_held(rows: Sequence[Row], lacking: Sequence[Kind]) -> list[Row]:
    """As an engine that lacks some types gives them back."""

    def held(value: object) -> object:
        if isinstance(value, datetime):
            plain = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return str(plain) if ("timestamptz" if value.tzinfo else "timestamp") in lacking else value
        kind, convert = STAND_INS.get(type(value), (None, str))
        return convert(value) if kind in lacking else value

    return [tuple(map(held, row)) for row in rows]


def comparable(table: Table, rows: Sequence[Row]) -> list[str]:
    """As text, where NaN equals NaN. An engine with only one kind of timestamp may give the other in UTC."""

    def plain(column: Column, value: object) -> object:
        if isinstance(value, datetime):
            in_utc = value.astimezone(UTC) if value.tzinfo else value
            return in_utc.replace(tzinfo=None if column.kind == "timestamp" else UTC)
        return value

    return sorted(repr([plain(*pair) for pair in zip(table.columns, row, strict=True)]) for row in rows)
