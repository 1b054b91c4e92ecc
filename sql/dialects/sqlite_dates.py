"""Dates and timestamps, which SQLite holds as ISO text. Its own functions round to milliseconds, so these cut text."""

from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from sqlglot import exp

from ..templates import OPERATORS, filled, parsed
from ..types import TIMESTAMPS

DATE = exp.DType.DATE
COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In)
FIELDS = {
    "year": "substr(:x, 1, 4)",
    "quarter": "(substr(:x, 6, 2) + 2) / 3",
    "month": "substr(:x, 6, 2)",
    "day": "substr(:x, 9, 2)",
    "hour": "substr(:x, 12, 2)",
    "minute": "substr(:x, 15, 2)",
    "second": "substr(:x, 18, 2)",
    **dict.fromkeys(("dow", "dayofweek"), "strftime('%w', substr(:x, 1, 10))"),
    **dict.fromkeys(("doy", "dayofyear"), "strftime('%j', substr(:x, 1, 10))"),
}
STARTS = {
    "year": "substr(:x, 1, 4) || '-01-01'",
    "quarter": "printf('%s-%02d-01', substr(:x, 1, 4), (substr(:x, 6, 2) - 1) / 3 * 3 + 1) || substr(:x, 1, 0)",
    "month": "substr(:x, 1, 7) || '-01'",
    "week": "date(substr(:x, 1, 10), '-6 days', 'weekday 1')",
    "day": "substr(:x, 1, 10)",
    "hour": "substr(:x || ' 00', 1, 13) || ':00:00'",
    "minute": "substr(:x || ' 00:00', 1, 16) || ':00'",
    "second": "substr(:x || ' 00:00:00', 1, 19)",
}
# A unit -> the one that SQLite counts it in, and how many of those it is.
UNITS = {
    **{"year": ("month", 12), "quarter": ("month", 3), "month": ("month", 1), "week": ("day", 7), "day": ("day", 1)},
    **{"hour": ("second", 3600), "minute": ("second", 60), "second": ("second", 1)},
}
LATER = {
    "second": "datetime(substr(:x, 1, 19), :n || ' seconds') || substr(:x, 20)",
    "day": "date(substr(:x, 1, 10), :n || ' days') || substr(:x, 11)",
    # A month after 31 January is the end of February, where SQLite would go on into March.
    "month": "min(date(substr(:x, 1, 10), :n || ' months'), "
    "date(substr(:x, 1, 7) || '-01', (:n + 1) || ' months', '-1 day')) || substr(:x, 11)",
}
WITH_TIME = ":x || substr(' 00:00:00', length(:x) - 9)"


def of_sqlite(template: str, **holes: exp.Expr) -> exp.Expr:
    """In parentheses, since sqlglot writes some of the functions around it as operators."""
    piece = filled(parsed(template, "sqlite"), **holes)
    return exp.Paren(this=piece) if isinstance(piece, OPERATORS) else piece


def of_dates(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Cast) and node.to.is_type(*TIMESTAMPS):
        return _as_timestamp(node.this)
    if isinstance(node, exp.TsOrDsToDate) or (isinstance(node, exp.Cast) and node.to.is_type(DATE)):
        return _text(instant.date()) if (instant := _instant(node.this)) else of_sqlite(STARTS["day"], x=node.this)
    if isinstance(node, exp.Extract) and (field := FIELDS.get(node.name.lower())):
        return of_sqlite(f"cast({field} as integer)", x=node.expression)
    if isinstance(node, exp.Func) and (field := FIELDS.get(node.key)):
        return of_sqlite(f"cast({field} as integer)", x=node.this)
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc) and (start := STARTS.get(node.text("unit").lower())):
        return of_sqlite(start, x=node.this)
    if isinstance(node, exp.Add | exp.Sub):
        return _sum(node.left, node.right, -1 if isinstance(node, exp.Sub) else 1)
    if isinstance(node, COMPARISONS) and any(each.is_type(*TIMESTAMPS) for each in node.iter_expressions()):
        for side in list(node.iter_expressions()):  # as text, a day is less than its own midnight
            if side.arg_key != "query" and not (isinstance(side, exp.Column) and side.is_type(*TIMESTAMPS)):
                side.replace(_as_timestamp(side))
    return None


def _sum(left: exp.Expr, right: exp.Expr, sign: int) -> exp.Expr | None:
    if isinstance(span := right.unnest(), exp.Interval):
        unit, factor = UNITS.get(span.text("unit").lower().removesuffix("s"), (None, 0))
        return _later(left, span.this, sign * factor, unit) if unit else None
    if left.is_type(DATE) and right.is_type(*exp.DataType.INTEGER_TYPES):
        return _later(left, right, sign, "day")
    if left.is_type(DATE) and right.is_type(DATE) and sign < 0:
        return of_sqlite("cast(julianday(:x) - julianday(:y) as integer)", x=left, y=right)
    return None


def _later(start: exp.Expr, amount: exp.Expr, factor: int, unit: str) -> exp.Expr:
    if not ((instant := _instant(start)) and isinstance(amount, exp.Literal) and amount.name.lstrip("-").isdigit()):
        return of_sqlite(LATER[unit], x=start, n=of_sqlite(f":x * {factor}", x=amount))
    count = int(amount.name) * factor
    if unit == "month":
        year, month = divmod(12 * instant.year + instant.month - 1 + count, 12)
        instant = instant.replace(year, month + 1, min(instant.day, monthrange(year, month + 1)[1]))
    else:
        instant += timedelta(**{f"{unit}s": count})
    return _text(instant.date() if len(start.unnest().name) == 10 and unit != "second" else instant)


def _as_timestamp(node: exp.Expr) -> exp.Expr:
    return _text(instant) if (instant := _instant(node)) else of_sqlite(WITH_TIME, x=node)


def _instant(node: exp.Expr) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(node.unnest().name) if node.unnest().is_string else None
    return None


def _text(value: date) -> exp.Expr:
    """As the load writes it: in UTC, and with a fraction of a second only if it has one."""
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return exp.Literal.string(value)
