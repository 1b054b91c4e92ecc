"""Which orders of the expected rows are as right as the one in which they came."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

import polars as pl

from ...contracts.answers import AnswerRules
from .columns import Compared

MOST_ORDERS = 16


def tied_rows(keys: Sequence[Compared], rows: int, start: int) -> tuple[pl.Series, pl.Series]:
    """A number for each expected row, which tied rows share. The answer's first row stands at index `start` of them.

    Rows whose computed keys are close but not equal on both engines are tied whatever their later keys, since either
    engine may or may not have consulted those. As such a run can be long, each row must still have about the key that
    belongs at its place. The second value gives the indexes of the answer's rows that do not.
    """
    found, expected, tie, loose = map(pl.col, ("found", "expected", "tie", "loose"))
    state = pl.select(tie=pl.repeat(0, rows), loose=pl.repeat(False, rows), misplaced=pl.repeat(False, rows))
    for key in keys:
        goes_on = (tie == tie.shift()) & (loose | key.near(expected, expected.shift()))
        state = state.with_columns(expected=key.expected).with_columns(tie=(~goes_on).fill_null(True).cum_sum())
        if not key.tolerances:
            continue
        placed = key.found.extend_constant(None, rows - key.found.len()).shift(start)
        differs = (expected != expected.shift()) | (found != found.shift()).fill_null(key.noisy)
        fits = key.agree(found, expected) | (key.near(found, expected) & (key.ranges is not None))
        noise = ((tie == tie.shift()) & expected.is_finite() & differs).fill_null(False)
        state = state.with_columns(found=placed).with_columns(
            misplaced=pl.col("misplaced") | (~loose & found.is_not_null() & ~fits), noise=noise
        )
        state = state.with_columns(loose=loose | pl.col("noise").any().over("tie"))
    return state["tie"], state["misplaced"].arg_true().cast(pl.Int64) - start


def other_orders(columns: Sequence[Compared], rules: AnswerRules) -> Iterator[pl.Series]:
    """Orders of all the expected rows with a key's NULLs at either end, where the query does not say which.

    SQL has no NaN, and engines sort it before or after all numbers.
    """
    keys = pl.DataFrame({str(level): columns[p - 1].expected for level, p in enumerate(rules.order)})
    choices, movable = [], False
    for level, position in enumerate(rules.order):
        key, values = pl.nth(level), keys.to_series(level)
        first = key.first().over(keys.columns[:level]) if level else key.first()
        nulls_move = position in rules.open_nulls and values.has_nulls()
        nans_move = values.dtype.is_float() and values.is_nan().any()
        nulls = [-2, 2] if nulls_move else [pl.when(first.is_null()).then(-2).otherwise(2)]
        numbers = [key.is_nan().cast(pl.Int32) * end for end in (-1, 1)] if nans_move else [0]
        ends = [pl.when(key.is_null()).then(null).otherwise(number) for null in nulls for number in numbers]
        choices.append([(end, pl.struct(keys.columns[: level + 1]).rle_id()) for end in ends])
        movable |= nulls_move or nans_move
    for choice in islice(product(*choices), MOST_ORDERS if movable else 0):
        by = [each.alias(f"{level} {part}") for level, pair in enumerate(choice) for part, each in enumerate(pair)]
        ranks = keys.select(by)
        yield ranks.with_row_index().sort(ranks.columns, maintain_order=True)["index"]
