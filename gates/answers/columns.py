"""Bring a column of an answer and of the expected one to one type, and settle how closely they must agree."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from ...contracts.answers import AnswerRules, Inexact, Tolerance, nine_digits_alike
from .values import as_instants, parsed, places_written, scale_of

LEAST_PLACES = 2  # SQL leaves a quotient's places to the engine, and the TPC asks for two
LEAST_EXPECTED_PLACES = 4  # with fewer, the auditor's decimal is a sum, which is exact


@dataclass(frozen=True)
class Compared:
    """Both sides are floats if there are tolerances. `found` is empty for a sort key that the query does not return."""

    found: pl.Series
    expected: pl.Series
    tolerances: Sequence[Tolerance] = ()  # a value passes by any of them
    tie_tolerances: Sequence[Tolerance] = ()  # likewise, for two values that an engine may sort either way
    noisy: bool = False  # computed in floats, so one engine may have no tie where the other has one
    ranges: pl.DataFrame | None = None  # what else passes for each expected row: from `least` to `most`

    def agree(self, found: pl.Expr, expected: pl.Expr) -> pl.Expr:
        return _within(self.tolerances, found, expected)

    def near(self, one: pl.Expr, other: pl.Expr) -> pl.Expr:
        return _within(self.tie_tolerances, one, other)

    def nearest_expected(self, rows: pl.Series) -> pl.Series:
        """For each value found, that of the expected row, or the nearest within that row's range."""
        if self.ranges is None:
            return self.expected.gather(rows)
        both = self.ranges[rows].with_columns(found=self.found, expected=self.expected.gather(rows))
        found, least, most = map(pl.col, ("found", "least", "most"))
        nearest = pl.when(found < least).then(least).when(found > most).then(most).otherwise(found)
        return both.select(pl.when(found.is_finite() & (least < most)).then(nearest).otherwise("expected")).to_series()

    def reordered(self, order: pl.Series) -> "Compared":
        ranges = None if self.ranges is None else self.ranges[order]
        return replace(self, expected=self.expected.gather(order), ranges=ranges)


def compared(
    given: pl.Series | None, expected: pl.Series, rules: AnswerRules, position: int, qualifying: bool
) -> Compared:
    given = expected.clear() if given is None else given
    found = given.cast(expected.dtype) if given.dtype == pl.Null else given
    expected = expected.cast(found.dtype) if expected.dtype == pl.Null else expected
    found, expected = _from_seconds(found, expected), _from_seconds(expected, found)
    if found.dtype == pl.String and expected.dtype != pl.String:
        found = parsed(found, expected.dtype)
    elif expected.dtype == pl.String and found.dtype != pl.String and not _has_leading_zeros(expected, found.dtype):
        expected = parsed(expected, found.dtype)
    kinds = (found.dtype, expected.dtype)
    if all(kind.is_numeric() for kind in kinds):
        if inexact := rules.inexact.get(position):
            places = places_written(given) if given.dtype == pl.String else scale_of(given.dtype)
            numbers = _inexact_numbers(found, expected, inexact, places, qualifying)
            return _with_ranges(numbers, rules.ranges[position]) if position in rules.ranges else numbers
        return _numbers(found, expected)
    if all(kind in (pl.Date, pl.Datetime) for kind in kinds):
        return Compared(as_instants(found, expected.dtype), as_instants(expected, expected.dtype))
    texts = [side.cast(pl.String) for side in (found, expected)]
    texts = [text.str.strip_chars_end(" ") if position in rules.padded else text for text in texts]
    return Compared(*(text if rules.blanks_count else text.str.strip_chars(" ") for text in texts))  # pyright: ignore[reportArgumentType]


def _from_seconds(values: pl.Series, other: pl.Series) -> pl.Series:
    """ClickHouse sends a DateTime, such as that of toStartOfHour, as an unsigned number of seconds."""
    if values.dtype != pl.UInt32:
        return values
    like = parsed(other, pl.Datetime()) if other.dtype == pl.String else other
    return pl.from_epoch(values.cast(pl.Int64)) if like.dtype in (pl.Date, pl.Datetime) else values


def _has_leading_zeros(text: pl.Series, kind: pl.DataType) -> bool:
    """The postcode 01234 is not the number 1234."""
    return kind.is_numeric() and text.str.contains(r"^\s*0\d").any()


def _numbers(found: pl.Series, expected: pl.Series) -> Compared:
    """They must be equal, as far as a float can be."""
    exact = [side for side in (found, expected) if not side.dtype.is_float()]
    scale = max((scale_of(side.dtype) for side in exact), default=0)
    if len(exact) == 2 and found.dtype == expected.dtype:
        return Compared(found, expected)
    with suppress(pl.exceptions.PolarsError):  # no common type may hold both
        if len(exact) == 2:
            return Compared(found.cast(pl.Decimal(38, scale)), expected.cast(pl.Decimal(38, scale)))
        if expected.dtype.is_integer() and (found == found.floor()).all():
            return Compared(found.cast(pl.Int128), expected.cast(pl.Int128))
    tolerances = [partial(_as_a_float, max(8, scale)) if exact else nine_digits_alike, *_for_single_floats(expected)]
    return Compared(found.cast(pl.Float64), expected.cast(pl.Float64), tolerances, tolerances)


def _inexact_numbers(
    found: pl.Series, expected: pl.Series, inexact: Inexact, places: int | None, qualifying: bool
) -> Compared:
    """`places` are those of the answer's type."""
    ours, theirs = found.cast(pl.Float64), expected.cast(pl.Float64)
    places = (inexact.rounded and _places_used(ours)) or places or 0
    also, also_for_ties = _for_single_floats(expected), _for_single_floats(expected)
    if places >= LEAST_PLACES and (expected.dtype.is_float() or places < scale_of(expected.dtype)):
        also.append(partial(_shortened, places))
        also_for_ties.append(partial(_less_than_a_unit, places))
    elif (theirs_places := scale_of(expected.dtype)) >= LEAST_EXPECTED_PLACES and found.dtype != expected.dtype:
        also.append(lambda long, short: _shortened(theirs_places, short, long))
        also_for_ties.append(partial(_less_than_a_unit, theirs_places))
    tolerance = inexact.qualification if qualifying else inexact.audit
    noisy = found.dtype.is_float() or expected.dtype.is_float()
    return Compared(ours, theirs, [tolerance, *also], [inexact.audit, *also_for_ties], noisy)


def _with_ranges(numbers: Compared, ranges: pl.DataFrame) -> Compared:
    """The widest range decides only which rows may change places. Each value must lie within its own."""
    widths = ranges["most"] - ranges["least"]
    close = partial(_at_most_apart, widths.filter(widths.is_finite()).max() or 0)
    return replace(numbers, tie_tolerances=[*numbers.tie_tolerances, close], ranges=ranges)


def _at_most_apart(gap: Any, one: pl.Expr, other: pl.Expr) -> pl.Expr:
    return (one - other).abs() <= 1.000001 * gap


def _places_used(values: pl.Series) -> int | None:
    """The fewest places, from two to five, that hold every value."""
    finite = values.filter(values.is_finite())
    scaled = ((places, finite * 10**places) for places in range(LEAST_PLACES, 6) if finite.len())
    return next((places for places, v in scaled if ((v - v.round()).abs() <= 1e-14 * v.abs()).all()), None)


def _shortened(places: int, short: pl.Expr, long: pl.Expr) -> pl.Expr:
    """Whether `short` is `long`, rounded or cut to these places."""
    unit, gap = 10.0**-places, (long - short).abs()
    return (gap <= 0.500001 * unit) | ((gap <= 0.999999 * unit) & (short.abs() <= long.abs()))


def _less_than_a_unit(places: int, one: pl.Expr, other: pl.Expr) -> pl.Expr:
    return (one - other).abs() < 10.0**-places


def _as_a_float(places: int, found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    return (found - expected).abs() <= 0.5 * 10.0**-places + 1e-14 * expected.abs()


def _for_single_floats(expected: pl.Series) -> list[Tolerance]:
    """A query that asks for 32-bit floats gets only their digits."""
    return [lambda found, due: (found - due).abs() <= 1e-6 * due.abs()] if expected.dtype == pl.Float32 else []


def _within(tolerances: Sequence[Tolerance], found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """NULL, NaN and the infinities equal only themselves."""
    if not tolerances:
        return found.eq_missing(expected)
    close = pl.any_horizontal(tolerance(found, expected) for tolerance in tolerances)
    return found.eq_missing(expected) | (close & found.is_finite() & expected.is_finite()).fill_null(False)
