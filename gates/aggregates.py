"""Exact per-column aggregates, computed once from the files and again, in SQL, inside an engine.

Each value becomes a number whose sum is exact on every engine, such as a text's length or a date as yyyymmdd. A second
sum, weighted by the row's key or else its first integer, ties values to their rows. What these numbers leave out,
read_back.py sees.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..contracts.design import Layout
from ..contracts.tables import Column, Table
from ..contracts.workload import Query

if TYPE_CHECKING:
    import pyarrow as pa

WEIGHTS = 97
MODULUS = 1_000_000_007  # a sum that could overflow 64 bits is a sum of remainders
FLOAT_RANGE, FLOAT_STEPS = 10**12, 1024  # a float within this range counts in whole steps, which is exact
SUMMED_DIGITS = 28  # the sum of a wider decimal may not fit in 38 digits
AGGREGATES_AT_ONCE = 600  # PostgreSQL allows 1,664 columns in an answer
TIME_UNITS = ("year", "month", "day", "hour", "minute")

Profile = dict[str, int]  # decimals are unscaled, so that the profiles of pieces add up exactly


@dataclass(frozen=True)
class Aggregate:
    label: str
    sql: str
    values: pl.Expr  # what it adds up, in the files
    scale: int = 0
    modular: bool = False

    @property
    def labels(self) -> list[str]:
        return [self.label, f"weighted {self.label}"] if self.label.startswith("sum") else [self.label]


def profile_frame(table: Table, frame: pl.DataFrame) -> Profile:
    profile, by = {"rows": frame.height}, _weighting_column(table)
    weights = (frame[by.name].fill_null(0).to_numpy() if by else np.zeros(frame.height, np.int64)) % WEIGHTS + 1
    frame = pl.DataFrame({f"c{number}": values for number, values in enumerate(frame.iter_columns())})
    for aggregate in _aggregates(table)[1:]:
        values = frame.select(aggregate.values).to_series()
        if values.dtype == pl.Boolean:
            profile[aggregate.label] = int(values.sum())
        else:
            profile |= zip(aggregate.labels, _sums(values.to_physical().fill_null(0), weights), strict=True)
    return profile


def profile_query(table: Table, *, keys_only: bool = False) -> Query:
    """One row for each weight. Engines add much faster than they multiply, so the weighting is left to us."""
    taken, mark = {name.lower() for name in table.column_names}, ""
    while taken & {f"remainder{mark}", *(f"a{number}{mark}" for number in range(AGGREGATES_AT_ONCE))}:
        mark += "_"  # in ClickHouse an alias hides the column of that name
    by = _weighting_column(table)
    remainder = f"{plain(table, by)} % {WEIGHTS}" if by else "count(*) * 0"
    ending = f" group by {remainder}" * bool(by) + (table.layout or Layout()).check_settings

    def statement(aggregates: list[Aggregate]) -> str:
        columns = ", ".join(f"{each.sql} as a{number}{mark}" for number, each in enumerate(aggregates))
        return f"select {remainder} as remainder{mark}, {columns} from {table.sql_name}{ending}"

    return Query(f"The check of {table.name}", (), tuple(map(statement, _batches(table, keys_only))))


def plain(table: Table, column: Column) -> str:
    """SQL for the column's value in its standard type, whichever type the user declared."""
    return (table.layout or Layout()).plain.get(column.name, column.sql_name)


def has_own_form(table: Table, column: Column) -> bool:
    """Whether the engine's text for a value may differ from that in the files."""
    return bool(table.native_type(column)) and column.logical not in ("uuid", "enum", "binary")


def bytewise(table: Table, column: Column) -> str:
    """SQL for the column that compares exactly, whatever its collation."""
    return (table.layout or Layout()).bytewise.get(column.name, plain(table, column))


def read_profile(table: Table, answers: "Sequence[pa.Table]", *, keys_only: bool = False) -> Profile:
    profile = {}
    for aggregates, answer in zip(_batches(table, keys_only), answers, strict=True):
        remainders, *columns = (column.to_pylist() for column in answer.columns)
        weights = [_unscaled(left, 0) % WEIGHTS + 1 for left in remainders]  # engines differ in a remainder's sign
        for aggregate, values in zip(aggregates, columns, strict=True):
            numbers = [_unscaled(value, aggregate.scale) for value in values]
            sums = (sum(numbers), sum(number * weight for number, weight in zip(numbers, weights, strict=True)))
            profile |= zip(aggregate.labels, sums, strict=False)
    return profile


def first_difference(table: Table, found: Profile, expected: Profile) -> str | None:
    for aggregate in _aggregates(table):
        for label in (label for label in aggregate.labels if label in found):
            pair = [found[label], expected.get(label, 0)]  # files with no rows have no profile
            pair = [number % MODULUS for number in pair] if aggregate.modular else pair
            if pair[0] != pair[1]:
                ours, theirs = (Decimal(f"{number}e-{aggregate.scale}") for number in pair)
                modulo = f" (modulo {MODULUS:,})" if aggregate.modular else ""
                return f"{label[0].upper()}{label[1:]}: {ours:,} instead of {theirs:,}{modulo}"
    return None


def _unscaled(value: int | float | Decimal | str | None, scale: int) -> int:
    return value * 10**scale if isinstance(value, int) else round(Fraction(value or 0) * 10**scale)


def _sums(numbers: pl.Series, weights: np.ndarray) -> tuple[int, int]:
    """Plain and weighted: in 64 bits where that is safe, since 128 are slower."""
    is_small = numbers.dtype != pl.Int128 and numbers.cast(pl.Int64).is_between(-(2**31), 2**31).all()
    wide = numbers.cast(pl.Int64 if is_small else pl.Int128)
    return int(wide.sum()), int((wide * pl.Series(weights).cast(wide.dtype)).sum())


def _weighting_column(table: Table) -> Column | None:
    integers = {column.name: column for column in table.columns if column.kind in ("int32", "int64")}
    return next((integers[name] for name in (*table.key, *integers) if name in integers), None)


def _batches(table: Table, keys_only: bool) -> list[list[Aggregate]]:
    aggregates = _aggregates(table, keys_only)
    return [aggregates[start : start + AGGREGATES_AT_ONCE] for start in range(0, len(aggregates), AGGREGATES_AT_ONCE)]


def _aggregates(table: Table, keys_only: bool = False) -> list[Aggregate]:
    """Columns go by position, since Polars takes some names for patterns."""
    columns = (
        (pl.col(f"c{n}"), each) for n, each in enumerate(table.columns) if not keys_only or each.name in table.key
    )
    of_columns = (each for column in columns for each in _of_column(table, *column))
    return [Aggregate("rows", "count(*)", pl.len()), *of_columns]


def _of_column(table: Table, values: pl.Expr, column: Column) -> Iterator[Aggregate]:
    name, kind = plain(table, column), column.kind

    def count(what: str, condition: str, holds: pl.Expr) -> Aggregate:
        return Aggregate(f"count of {column.name} {what}", f"sum(case when {condition} then 1 else 0 end)", holds)

    def total(sql: str, numbers: pl.Expr, *, modular: bool = False) -> Aggregate:
        sql = f"({sql}) % {MODULUS}" if modular else sql
        return Aggregate(f"sum of {column.name}", f"sum({sql})", numbers, column.scale, modular)

    def digits(units: Sequence[str]) -> tuple[str, pl.Expr]:
        """Two for each unit, as in yyyymmdd."""
        factors = {unit: 100**place for place, unit in enumerate(reversed(units))}
        sql = " + ".join(f"cast(extract({unit} from {name}) as bigint) * {factors[unit]}" for unit in units)
        parts = (getattr(values.dt, unit)().cast(pl.Int64) * factors[unit] for unit in units)
        return sql.removesuffix(" * 1"), sum(parts, pl.lit(0, pl.Int64))

    yield Aggregate(f"count of {column.name}", f"count({name})", values.is_not_null())
    if (column.parts or column.logical == "json") and "binary" not in (leaf.logical for leaf in column.leaves):
        commas = f"cast(char_length({name}) - char_length(replace({name}, ',', '')) as bigint)"  # alike in any form
        yield Aggregate(f"sum of the commas in {column.name}", f"sum({commas})", values.str.count_matches(","))
    if column.logical == "time":
        yield count("before noon", f"{name} < '12'", values < "12")
    if has_own_form(table, column):
        return
    if kind == "text":
        yield count("before 'N'", f"{bytewise(table, column)} < 'N'", values < "N")
        yield total(f"cast(char_length({name}) as bigint)", values.str.len_chars())
    elif kind in ("int32", "int64"):
        yield total(f"cast({name} as bigint)", values, modular=kind == "int64")
    elif kind == "decimal" and column.size <= SUMMED_DIGITS:
        yield total(f"cast({name} as decimal({max(18, column.size)},{column.scale}))", values)
    elif kind == "decimal":
        yield count("above 0", f"{name} > 0", values > 0)
    elif kind == "bool":
        yield total(f"case when {name} then 1 else 0 end", values.cast(pl.Int64))
    elif kind == "float64":
        in_range, within = f"{name} > -{FLOAT_RANGE} and {name} < {FLOAT_RANGE}", values.abs() < FLOAT_RANGE
        steps = f"cast(floor(case when {in_range} then {name} else 0 end * {FLOAT_STEPS}) as bigint)"
        yield count(f"within ±{FLOAT_RANGE:.0e}", in_range, within)
        yield total(steps, (pl.when(within).then(values) * FLOAT_STEPS).floor().cast(pl.Int64), modular=True)
    elif kind == "timestamptz":  # the session's time zone shifts the time by whole quarters of an hour
        sql, minutes = digits(["minute"])
        yield total(f"{sql} % 15", minutes % 15)
    else:
        yield total(*digits(TIME_UNITS[: 3 if kind == "date" else 5]), modular=kind == "timestamp")
