"""Compare an answer with the expected one, value by value, allowing only what SQL leaves open."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa

from ...contracts.answers import DIVIDED_INTERVAL, AnswerRules
from .columns import Compared, compared
from .pairing import ROWS_SHOWN, partners
from .ties import other_orders, tied_rows
from .values import as_comparable, as_microseconds, as_series, logical_type

CHARACTERS_SHOWN = 200


@dataclass(frozen=True)
class Mismatch:
    """`row`, `column`, `found` and `expected` are of the first difference."""

    description: str
    row: int | None = None
    column: str | None = None
    found: str | None = None
    expected: str | None = None
    rows: list[dict[str, Any]] = field(default_factory=list)  # the first that differ: row, found and expected


def is_empty(answer: pa.Table) -> bool:
    """No rows, or the single row of NULLs that an aggregate makes of none."""
    return answer.num_rows == 0 or (answer.num_rows == 1 and all(column.null_count for column in answer.columns))


def first_mismatch(
    found: Sequence[pa.Table],
    expected: Sequence[pa.Table],
    rules: Sequence[AnswerRules],
    *,
    qualifying: bool = False,
    unlimited: bool = False,
) -> Mismatch | None:
    """Over all the statements of a query."""
    statements = zip(found, expected, rules, strict=True)
    return next(filter(None, (compare(*each, qualifying=qualifying, unlimited=unlimited) for each in statements)), None)


def compare(
    found: pa.Table, expected: pa.Table, rules: AnswerRules, *, qualifying: bool = False, unlimited: bool = False
) -> Mismatch | None:
    """The first difference, if any.

    `unlimited` says that `expected` answers the query without its LIMIT and OFFSET. Any rows of a tie that they cut
    will then do. It goes without saying if there is no offset, and `expected` does not end at the limit.
    """
    if found.num_columns != (width := expected.num_columns - rules.hidden):
        return _differs("columns", found.num_columns, width)
    unlimited = unlimited or (not rules.offset and expected.num_rows != rules.limit)
    due = range(expected.num_rows)[rules.offset if unlimited else 0 :][: rules.limit]
    given = found.slice(0, len(due)).columns
    readers = [
        reader(rules, at + 1, [each.type for each in (*given[at : at + 1], values)])
        for at, values in enumerate(expected.columns)
    ]
    ours, theirs = (
        [read(each) for read, each in zip(readers, side, strict=False)] for side in (given, expected.columns)
    )
    pairs = zip(ours, (values[due.start : due.stop] for values in theirs), strict=False)
    if found.num_rows == len(due) and all(own.equals(other, check_dtypes=True) for own, other in pairs):
        return None  # the usual case, which needs no tolerance
    columns = [
        compared(ours[index] if index < width else None, values, rules, index + 1, qualifying)
        for index, values in enumerate(theirs)
    ]
    if found.num_rows == len(due):
        if _disagreements(columns[:width], pl.int_range(due.start, due.stop, eager=True)).is_empty():
            return None
        for order in other_orders(columns, rules) if unlimited else ():
            if _differences([column.reordered(order) for column in columns], rules, due.start)[0].is_empty():
                return None
    wrong, paired = _differences(columns, rules, due.start)
    miscount = _differs("rows", found.num_rows, len(due)) if found.num_rows != len(due) else None
    if wrong.is_empty():
        surplus = [(row, None) for row in range(len(due), found.num_rows)[:ROWS_SHOWN]]
        unpaired = pl.int_range(due.start, due.stop, eager=True)
        missing = [(None, row) for row in unpaired.filter(~unpaired.is_in(paired.implode())).head(ROWS_SHOWN)]
        return miscount and _differs("rows", found.num_rows, len(due), _rows(found, expected, surplus or missing))
    row, partner, index = wrong.row(0)
    name, got, wanted = expected.column_names[index], _shown(ours[index][row]), _shown(theirs[index][partner])
    if not re.fullmatch(r"[\w .]+|\w+\([\w*]*\)", name):  # engines name a column by its SQL, literals included
        name = "an expression"
    description = f"row {row + 1}, column {index + 1} ({name}) is {got} instead of {wanted}"
    if miscount:
        description = f"{miscount.description}, and {description}"
    elif wrong.height > 1:
        description += f", and {wrong.height:,} rows differ in all"
    rows = _rows(found, expected, wrong.select("row", "partner").head(ROWS_SHOWN).rows())
    return Mismatch(description, row + 1, name, got, wanted, rows)


def reader(rules: AnswerRules, position: int, kinds: Sequence[pa.DataType]) -> Callable[[pa.ChunkedArray], pl.Series]:
    column = logical_type(rules.types.get(position), *kinds)
    if column and rules.inexact.get(position) is DIVIDED_INTERVAL:
        return as_microseconds
    return partial(as_comparable, column=column, rounded=position in rules.inexact) if column else as_series


def _differences(columns: list[Compared], rules: AnswerRules, start: int) -> tuple[pl.DataFrame, pl.Series]:
    """The rows that differ, and the expected row that each row of the answer was compared with."""
    shown = columns[: len(columns) - rules.hidden]
    if not shown or shown[0].found.is_empty():
        return pl.DataFrame(), pl.Series(dtype=pl.Int64)
    ties, misplaced = tied_rows([columns[position - 1] for position in rules.order], columns[0].expected.len(), start)
    paired = partners(shown, ties, start)
    paired.scatter(misplaced, misplaced + start)
    return _disagreements(shown, paired), paired


def _disagreements(columns: list[Compared], paired: pl.Series) -> pl.DataFrame:
    """For each row that differs from its partner: its index, the partner's, and that of the first such column."""
    sides, agreements = {"partner": paired}, {}
    for index, column in enumerate(columns):
        sides |= {f"{index}": column.found, f"{index} expected": column.nearest_expected(paired)}
        agreements[f"{index}"] = column.agree(pl.col(f"{index}"), pl.col(f"{index} expected"))
    both = pl.DataFrame(sides)
    if not agreements:
        return pl.DataFrame()
    first = pl.coalesce(pl.when(~agrees).then(int(name)) for name, agrees in agreements.items())
    return both.with_row_index("row").select("row", "partner", column=first).drop_nulls("column")


def _differs(what: str, found: int, expected: int, rows: Sequence[dict[str, Any]] = ()) -> Mismatch:
    description = f"it has {found} {what.removesuffix('s') if found == 1 else what} instead of {expected}"
    return Mismatch(description, found=str(found), expected=str(expected), rows=list(rows))


def _rows(found: pa.Table, expected: pa.Table, pairs: Sequence[tuple[int | None, int | None]]) -> list[dict[str, Any]]:
    def cells(answer: pa.Table, row: int | None) -> list[str] | None:
        return None if row is None else shown_row(answer, row)[: found.num_columns]

    return [
        {"row": None if row is None else row + 1, "found": cells(found, row), "expected": cells(expected, partner)}
        for row, partner in pairs
    ]


def shown_row(answer: pa.Table, row: int) -> list[str]:
    return [_shown(as_series(column)[0]) for column in answer.slice(row, 1).columns]


def _shown(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, str):
        return repr(value[:CHARACTERS_SHOWN]) + ("..." if value[CHARACTERS_SHOWN:] else "")
    if isinstance(value, Decimal):
        return f"{value:f}".rstrip("0").rstrip(".") if "." in f"{value:f}" else f"{value:f}"
    return str(value).removesuffix(".0")
