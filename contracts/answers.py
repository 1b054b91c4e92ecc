"""The rules by which an answer is compared: its sort key, its limit, and how far a computed column may be off."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .tables import Column

if TYPE_CHECKING:
    import polars as pl

Tolerance = Callable[["pl.Expr", "pl.Expr"], "pl.Expr"]  # found and expected, as floats -> whether they are close


def to_the_cent(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """For sums, which an engine may accumulate in floats."""
    return (found - expected).abs() <= 0.005 + 1e-11 * expected.abs()


def to_six_places(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """For averages and ratios, of which engines keep different numbers of digits."""
    return (found - expected).abs() <= 1.5e-6 + 1e-9 * expected.abs()


def nine_digits_alike(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    return (found - expected).abs() <= 1e-9 * expected.abs()


def to_nine_digits(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """For what is computed in floats, however tiny or huge: the order of additions changes the last digits.

    Where terms cancel, as in 0.1 + 0.2 - 0.3, only rounding error is left. That shows in the values themselves: both
    end within 24 bits of their difference, where other floats go on for 53.
    """
    gap = (found - expected).abs()
    last_bit = 2.0 ** (gap.log(2).floor() - 24)
    only_rounding = (gap <= 1e-6) & (found / last_bit % 1 == 0) & (expected / last_bit % 1 == 0)
    return nine_digits_alike(found, expected) | only_rounding


def to_a_millionth(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """For a quotient of intervals, in microseconds. Engines round their months, days and microseconds one by one."""
    return (found - expected).abs() <= 1 + 1e-6 * expected.abs()


def within_1_percent(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """The TPC's rule for averages and ratios, which rounds both sides first."""
    ours, theirs = (value.round(2, mode="half_away_from_zero") for value in (found, expected))
    return ((ours - theirs).abs() <= 0.01 * theirs.abs()) | to_six_places(found, expected)


def within_100(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """TPC-H's rule for sums of money."""
    return (found - expected).abs() <= 100


@dataclass(frozen=True)
class Inexact:
    """How far a computed column may be off.

    A decimal of two places or more also passes if it is the expected value, rounded or cut to the places of its type.
    """

    qualification: Tolerance  # the specification's rule, against the reference answer
    audit: Tolerance  # ours, against an auditor
    rounded: bool = False  # the same holds for a column of floats or text, by the places that its values have


FLOAT = Inexact(to_nine_digits, to_nine_digits)
DIVIDED_INTERVAL = Inexact(to_a_millionth, to_a_millionth)

# How far an approximate count or quantile may be from the exact value.
COUNT_FACTORS = {"": 1.25, "clickhouse": 1.15, "spark": 1.4}  # about six standard errors of each engine's sketch
OLD_DUCKDB_FACTOR = 2  # before 2.0, its sketch had a sixteenth of the registers
COLLISIONS = 2  # a count may also lack this many values, which shows in small groups
RANK_ERROR = 0.1  # times sqrt(p * (1 - p)), of the rows: 5% for the median, and 1% for the 99th percentile


def count_factor(engine: str, version: str) -> float:
    is_old = engine == "duckdb" and version.lstrip("v").startswith(("0.", "1."))
    return OLD_DUCKDB_FACTOR if is_old else COUNT_FACTORS.get(engine, COUNT_FACTORS[""])


def bounds_in_words(factor: float) -> str:
    return (
        f"A count may be off by a factor of {factor:g}, and lack {COLLISIONS} more. A quantile's rank may be off by "
        f"one row and {RANK_ERROR / 2:.0%} of the rows at the median, or {RANK_ERROR / 10:.0%} at the 99th percentile."
    )


@dataclass(frozen=True)
class AnswerRules:
    """Columns go by position, from 1. All that are not listed as inexact must be equal."""

    order: tuple[int, ...] = ()  # the sort key; rows that agree on it may come in any order
    inexact: Mapping[int, Inexact] = field(default_factory=dict)
    limit: int | None = None
    hidden: int = 0  # columns at the end of the expected answer that are sort keys only, and that the query omits
    offset: int = 0
    open_nulls: tuple[int, ...] = ()  # the sort keys whose NULLs may come first or last, as the query does not say
    blanks_count: bool = False  # whether blanks before and after a text do; the TPC lets engines pad
    padded: tuple[int, ...] = ()  # the columns that come from a CHAR(n), whose trailing blanks never count
    types: Mapping[int, Column] = field(default_factory=dict)  # those of a logical type, such as JSON
    ranges: Mapping[int, pl.DataFrame] = field(default_factory=dict)  # the `least` and `most` for each expected row
