"""PostgreSQL's functions and types in the terms of DuckDB, which shares most of them."""

import csv
import re

from sqlglot import exp

from ..templates import fill
from ..types import FLOATS, INTEGERS
from . import formats
from .dates import whole_months
from .from_clickhouse import first_group
from .patterns import Topics, Translation

SECONDS_BETWEEN = "extract(epoch from :when) - extract(epoch from :when2)"
SPAN = r"\s*([+-]?)\s*(\d+)\s*(year|month|week|day|hour|minute|second)s?"


def _date_bin(call: exp.DateBin, _: Translation) -> exp.Expr | None:
    """sqlglot takes the origin for a unit."""
    span, origin = call.this, call.args.get("origin") or call.args.get("unit")
    if not origin or isinstance(origin, exp.Var):
        return None
    span = exp.to_interval(span.name) if span.is_string else span
    return exp.DateBin(this=span, expression=call.expression, origin=origin)


def _in_steps(node: exp.Add | exp.Sub, _: Translation) -> exp.Expr | None:
    """An interval of several units, as one for each."""
    text = node.right.name.lower() if isinstance(node.right, exp.Interval) and not node.right.unit else ""
    if not re.fullmatch(f"({SPAN})+", text):
        return None
    total = node.left
    for sign, count, unit in re.findall(SPAN, text):
        total = fill(f":x {'+-'[(sign == '-') != isinstance(node, exp.Sub)]} interval {count} {unit}", x=total)
    return total


def _interval(cast: exp.Cast, _: Translation) -> exp.Expr | None:
    """As a dump writes one: '1 mon 2 days 03:00:00'::interval."""

    def spelt_out(time: re.Match[str]) -> str:
        parts = zip(time.groups()[1:], ("hour", "minute", "second"), strict=True)
        return " ".join(f"{time[1]}{int(count)} {unit}" for count, unit in parts if int(count)) or "0 second"

    text = re.sub(r"(-?)(\d+):(\d\d):(\d\d)$", spelt_out, re.sub(r"\bmons?\b", "month", cast.name))
    return fill(f"interval '{text}'") if re.fullmatch(f"({SPAN})+", text) else None


def _among(test: exp.EQ | exp.NEQ, _: Translation) -> exp.Expr | None:
    """= ANY and <> ALL, of an array that is written out."""
    right = test.right
    is_all = isinstance(right, exp.All) or (isinstance(right, exp.Anonymous) and right.name.lower() == "all")
    if not (is_all if isinstance(test, exp.NEQ) else isinstance(right, exp.Any)):
        return None
    array = (right.expressions[0] if isinstance(right, exp.Anonymous) else right.this).unnest()
    array = array.this.unnest() if isinstance(array, exp.Cast) else array
    if isinstance(array, exp.Array):
        values = array.expressions
    elif array.is_string and re.fullmatch(r"\{[^{}\\]+\}", array.name) and "null" not in array.name.lower():
        [texts] = csv.reader([array.name[1:-1]], skipinitialspace=True)
        is_number = test.left.is_type(*exp.DataType.NUMERIC_TYPES)
        if is_number and not all(re.fullmatch(r"-?\d+(\.\d+)?", text.strip()) for text in texts):
            return None
        values = [exp.Literal.number(text.strip()) if is_number else exp.Literal.string(text) for text in texts]
    else:
        return None
    among = test.left.isin(*values)
    return (exp.not_(among) if is_all else among) if values else None


def _numeric(cast: exp.Cast, _: Translation) -> exp.Expr:
    """Without a precision it keeps every digit, where other engines keep three places or none."""
    if cast.this.is_type("decimal", *INTEGERS):
        return fill("cast(:x as decimal(20, 0))" if cast.this.is_type(*INTEGERS) else ":x", x=cast.this)
    if cast.this.is_type(*FLOATS) and not isinstance(cast.parent, exp.Round):
        return cast.this.copy()
    return fill("cast(:x as decimal(38, 9))", x=cast.this)


def _similar_to(test: exp.SimilarTo, _: Translation) -> exp.Expr | None:
    if not test.expression.is_string or isinstance(test.parent, exp.Escape):
        return None
    wildcards = {"%": ".*", "_": ".", ".": r"\.", "^": r"\^", "$": r"\$"}
    pattern = re.sub(r"\\.|\[.*?\]|.", lambda found: wildcards.get(found[0], found[0]), test.expression.name)
    return fill("regexp_matches(:x, :y)", x=test.this, y=exp.Literal.string(f"^({pattern})$"))


def _of_a_pattern(text: exp.Expr, pattern: exp.Expr) -> exp.Expr | None:
    if not pattern.is_string:
        return None
    return fill("case when regexp_matches(:x, :y) then :z end", x=text, y=pattern, z=first_group(text, pattern))


def _of_floats(call: exp.WithinGroup, _: Translation) -> exp.Expr | None:
    key = isinstance(call.this, exp.PercentileCont) and call.expression.expressions[0]
    if not (key and key.this.is_type("decimal")):
        return None
    key.set("this", exp.cast(key.this, "double"))
    return call


SPELLINGS: Topics = {
    "the format of a date": {exp.TimeToStr: formats.read},
    "an interval": {"cast(:const as interval)": _interval},
}
MEANINGS: Topics = {
    "parts of dates": {
        "extract(second from :when)": "extract(microseconds from :when) / 1000000",
        "extract(epoch from :when - :when2)": SECONDS_BETWEEN,
        "extract(day from :when - :when2)": f"trunc(({SECONDS_BETWEEN}) / 86400)",
        "extract(year from age(:x, :y))": lambda node, _: whole_months(
            *node.expression.expressions[::-1], template=":x // 12"
        ),
        "extract(month from age(:x, :y))": lambda node, _: whole_months(
            *node.expression.expressions[::-1], template=":x % 12"
        ),
    },
    "the start of a period": {
        exp.DateBin: _date_bin,
        **{
            f"date_trunc('{unit}', :zoned, :z)": f"date_trunc('{unit}', :zoned at time zone :z) at time zone :z"
            for unit in ("year", "quarter", "month", "week", "day", "hour")
        },
    },
    "an interval of several units": {(exp.Add, exp.Sub): _in_steps},
    "ANY or ALL of an array": {(exp.EQ, exp.NEQ): _among},
    "NUMERIC without a precision": {"cast(:x as numeric)": _numeric},
    "rounding a float": {"round(:float)": "round_even(:float, 0)"},
    "arithmetic": {
        "div(:x, :y)": "trunc(:x / :y)",
        "width_bucket(:x, :y, :z, :int)": (
            "case when :x < :y then 0 when :x >= :z then :int + 1 "
            "else cast(floor((:x - :y) * :int / (:z - :y)) as bigint) + 1 end"
        ),
    },
    "a percentile of decimals": {exp.WithinGroup: _of_floats},
    "a regular expression": {
        exp.SimilarTo: _similar_to,
        "substring(:x from :const)": lambda call, _: _of_a_pattern(call.this, call.args["start"]),
        "(regexp_match(:x, :const))[1]": lambda element, _: _of_a_pattern(*element.this.unnest().expressions),
    },
}
