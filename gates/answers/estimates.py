"""Compare an answer that has estimates with the exact one, in which each is moved as far as its bounds allow."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
import pyarrow as pa

from ...contracts.answers import FLOAT, AnswerRules
from ...reference.benchmark import Estimates
from . import Mismatch, compare, reader
from .columns import compared
from .pairing import partners
from .values import as_series


def beyond_bounds(
    found: pa.Table, exact: pa.Table, extremes: Sequence[pa.Table], estimates: Estimates, rules: AnswerRules
) -> Mismatch | None:
    """All answers but `found` are without LIMIT and OFFSET.

    If it sorts by an estimate, its rows must be in the order of its own values, and no row that it left out may be sure
    to come before its last.
    """
    levels = [level for level, position in enumerate(rules.order) if position in estimates.columns]
    inexact = {**rules.inexact, **dict.fromkeys(estimates.columns, FLOAT)}
    rules = replace(rules, inexact=inexact, order=rules.order[: levels[1] if levels[1:] else None])
    if found.num_columns != exact.num_columns - rules.hidden or not 0 < found.num_rows <= exact.num_rows:
        return compare(found, exact, rules, unlimited=True)
    bounded = [at for at in {*estimates.columns, *estimates.rounded} if as_series(exact[at - 1]).dtype.is_numeric()]
    keys = [at for at in range(1, found.num_columns + 1) if at not in bounded]
    answers = [found, exact, *(each for each in extremes if each.shape == exact.shape)]
    rows = [_rows(answer, exact, keys, rules) for answer in answers]
    columns, key = exact.columns, rules.order[levels[0]] if levels else None
    for at in bounded:
        values = (as_series(answer[at - 1]).cast(pl.Float64, strict=False) for answer in answers)
        ours, *theirs = (own.with_columns(value=value) for own, value in zip(rows, values, strict=True))
        left_out = "value" if at != key else "least" if estimates.descending else "most"
        columns[at - 1] = _nearest(ours, theirs, left_out).to_arrow()
    expected = pa.table(columns, exact.column_names)
    if not levels:
        return compare(found, expected, rules, unlimited=True)
    in_any_order = compare(found, expected, replace(rules, order=()), unlimited=True)  # which names a wrong value
    in_order = _sorted(expected, rules.order[: levels[0] + 1], estimates)
    return in_any_order or compare(found, in_order, rules, unlimited=True)


def _sorted(answer: pa.Table, keys: Sequence[int], estimates: Estimates) -> pa.Table:
    """By the last of the keys, among the rows that tie in the others."""
    *earlier, values = (as_series(answer[at - 1]).alias(f"key {level}") for level, at in enumerate(keys))
    rows = pl.select(value=values, tie=pl.struct(earlier).rle_id() if earlier else 0).with_row_index()
    descending, nulls_last = [False, estimates.descending], not estimates.nulls_first
    rows = rows.sort("tie", "value", descending=descending, nulls_last=nulls_last, maintain_order=True)
    return answer.take(rows["index"].to_arrow())


def _rows(answer: pa.Table, exact: pa.Table, keys: Sequence[int], rules: AnswerRules) -> pl.DataFrame:
    """For each of its rows, the `row` of the exact answer, and a `group` that rows share if no key tells them apart."""
    if not keys:
        return pl.select(row=pl.int_range(len(answer)), group=0)
    columns, values = [], {}
    for at in keys:
        read = reader(rules, at, [answer[at - 1].type, exact[at - 1].type])
        columns.append(compared(read(answer[at - 1]), read(exact[at - 1]), rules, at, False))
        values[str(at)] = as_series(exact[at - 1])
    groups = pl.DataFrame(values).cast({pl.Float64: pl.Float32}).hash_rows()  # without the noise in the last digits
    row = partners(columns, pl.zeros(len(exact), pl.Int64, eager=True), 0)
    return pl.DataFrame({"row": row, "group": groups.gather(row)})


def _nearest(found: pl.DataFrame, others: Sequence[pl.DataFrame], left_out: str) -> pl.Series:
    """For each exact row, the value within its bounds that is nearest to the one found, or else its `left_out`.

    Within a group, values are matched by their rank. If only some of its rows were found, any of them may be those.
    """
    exact, *_ = ranked = [each.sort("group", "value", nulls_last=True) for each in others]
    values = [pl.lit(each["value"]) for each in ranked]
    bounds = exact.with_columns(least=pl.min_horizontal(values), most=pl.max_horizontal(values)).with_row_index()
    groups = bounds.group_by("group").agg(first=pl.min("index"), size=pl.len())
    place = pl.col("first") + pl.int_range(pl.len()).over("group")
    found = found.join(groups, "group").sort("group", "value", nulls_last=True)
    found = found.with_columns(
        least=pl.lit(bounds["least"]).gather(place),
        most=pl.lit(bounds["most"]).gather(place + pl.col("size") - pl.len().over("group")),
    )
    value, least, most = pl.col("value"), pl.col("least"), pl.col("most")
    nearest = (
        pl.when(value.is_nan() & least.is_null())  # ClickHouse's quantile of no rows
        .then(value)
        .when(value.is_between(least, most))
        .then(value)
        .when(value > most)
        .then(most)
        .otherwise(least)
    )
    rest = bounds.with_columns(least.min().over("group"), most.max().over("group")).sort("row")[left_out]
    return rest.scatter(found["row"], found.select(nearest).to_series())
