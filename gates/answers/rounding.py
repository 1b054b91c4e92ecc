"""Judge an answer that differs from the expected one by the same query's answers under other ways of rounding."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl
import pyarrow as pa

from ...contracts.answers import AnswerRules, Inexact
from . import compare
from .values import as_series


def rounding_explains(found: pa.Table, expected: pa.Table, others: Iterable[pa.Table], rules: AnswerRules) -> bool:
    """All answers but `found` are without LIMIT and OFFSET. Each of the `others` is computed only if it is needed."""
    alike = [expected]
    for other in (_as_exact(each, expected) for each in others):
        if not compare(found, other, rules, unlimited=True):
            return True
        alike += [other] * (other.shape == expected.shape)
    if len(alike) == 1:
        return False
    # One engine may round some halves up and others down, so each value may lie anywhere between its extremes.
    ranges = _ranges([pl.DataFrame(_named(answer)) for answer in alike])
    between = replace(
        rules, inexact=dict.fromkeys(ranges, Inexact(_as_floats, _as_floats)) | dict(rules.inexact), ranges=ranges
    )
    return bool(ranges) and not compare(found, expected, between, unlimited=True)


def _as_exact(other: pa.Table, expected: pa.Table) -> pa.Table:
    """A push is computed in floats, which must not earn a column of decimals their wider tolerance."""
    columns = other.columns
    for index, kind in enumerate(expected.schema.types):
        if pa.types.is_decimal(kind) and pa.types.is_floating(columns[index].type):
            with suppress(pa.ArrowInvalid):
                columns[index] = columns[index].cast(kind)
    return pa.table(columns, other.column_names)


def _as_floats(found: pl.Expr, expected: pl.Expr) -> pl.Expr:
    """For a column that would have to be equal, but whose range is held in floats."""
    return (found - expected).abs() <= 1e-13 * expected.abs()


def _named(answer: pa.Table) -> dict[str, pl.Series]:
    return {str(position): as_series(column) for position, column in enumerate(answer.columns, 1)}


def _ranges(answers: Sequence[pl.DataFrame]) -> dict[int, pl.DataFrame]:
    """For each column that rounding moves: the `least` and `most` for each row of the first answer.

    Rows are matched by the columns that it does not move, and then by their rank.
    """
    first = answers[0]

    def values(answer: pl.DataFrame, name: str) -> pl.Series:
        return answer[name].cast(pl.Float64, strict=False) if first[name].dtype.is_numeric() else answer[name]

    answers = [pl.DataFrame([values(answer, name) for name in first.columns]) for answer in answers]
    moved = [n for n in first.columns if not all(each[n].sort().equals(answers[0][n].sort()) for each in answers)]
    keys = [name for name in first.columns if name not in moved]
    if not all(first[name].dtype.is_numeric() for name in moved):
        return {}
    ranges = {}
    for name in moved:
        ranked = [each.select(*keys, name).with_row_index().sort(*keys, name) for each in answers]
        if not all(each.select(keys).equals(ranked[0].select(keys)) for each in ranked):
            return {}
        columns = [pl.lit(each[name]) for each in ranked]
        extremes = ranked[0].with_columns(least=pl.min_horizontal(columns), most=pl.max_horizontal(columns))
        alike = [*keys, name]  # rows that nothing tells apart share their extremes
        shared = extremes.sort("index").select(pl.min("least").over(alike), pl.max("most").over(alike))
        ranges[int(name)] = shared
    return ranges
