"""Say in an engine's own words what a query means in DuckDB's."""

import re
from functools import cache

from sqlglot import Dialect, exp

from ..dialects.sqlite import adapt
from ..templates import fill
from ..types import FLOATS, INTEGERS
from . import formats, like, to_clickhouse, to_postgres
from .clauses import without_qualify
from .patterns import Rules, Topics, Translation
from .to_postgres import HALF_TO_EVEN
from .types import needs_correcting, retype

BORROWED = {"datafusion": "postgres", "polars": "postgres"}  # engines, and the dialects that they nearly speak


def _as_float(number: exp.Expr) -> exp.Expr:
    if isinstance(number, exp.Distinct):
        return exp.Distinct(expressions=[_as_float(each) for each in number.expressions])
    return exp.cast(number, exp.DType.DOUBLE)


def _divide(division: exp.Div, work: Translation) -> exp.Expr | None:
    """Some engines would keep only a few decimal places, or none."""
    division.set("typed", Dialect.get_or_raise(work.dialect).TYPED_DIVISION)
    if division.left.is_type("interval") or any(map(_is_surely_float, division.iter_expressions())):
        return None
    division.set("this", _as_float(division.left))
    return division


def _is_surely_float(number: exp.Expr) -> bool:
    """These give floats in DuckDB, and may give decimals or integers elsewhere."""
    return number.is_type(*FLOATS) and not number.find(exp.Literal, exp.Avg, exp.Floor, exp.Ceil)


def _divide_whole(division: exp.IntDiv, work: Translation) -> exp.Expr | None:
    """The cast is for engines that read PostgreSQL's SQL, but keep the fraction."""
    if not Dialect.get_or_raise(work.dialect).TYPED_DIVISION:
        return None
    left, right = division.left, division.right
    if work.target != "postgres":
        return exp.cast(exp.Div(this=left, expression=right, typed=True), exp.DType.BIGINT)
    if left.is_type(*INTEGERS) and right.is_type(*INTEGERS):  # there a sum, or a part of a date, may be a decimal
        return exp.Div(
            this=exp.cast(left, "bigint"), expression=right if right.is_int else exp.cast(right, "bigint"), typed=True
        )
    return fill("div(cast(:x as numeric), cast(:y as numeric))", "postgres", x=left, y=right)


def _average(average: exp.Avg, _: Translation) -> exp.Expr | None:
    return exp.Avg(this=_as_float(average.this)) if average.this.is_type("decimal") else None


def _floats_alike(choice: exp.Expr, _: Translation) -> None:
    """Beside a float, 0.5 is written 0.5e0: ClickHouse has no common type for a float and a decimal."""
    branches = [each.args["true"] if each.arg_key == "ifs" else each for each in choice.iter_expressions()]
    if any(each.is_type(*FLOATS) and not each.is_number for each in branches):
        for number in (each.find(exp.Literal) for each in branches if each.is_number):
            if number and re.fullmatch(r"\d*\.\d+", number.name):
                number.set("this", f"{number.name}e0")


def _nulls_by_a_key(window: exp.Window, _: Translation) -> None:
    """MySQL has no NULLS LAST, and sqlglot adds a sort key for it only where a window has no frame."""
    order, frame = window.args.get("order"), window.args.get("spec")
    if not (order and frame and frame.text("kind").upper() == "ROWS"):
        return
    keys = []
    for key in order.expressions:
        if (first := bool(key.args.get("nulls_first"))) == bool(key.args.get("desc")):
            is_null = exp.paren(key.this).is_(exp.null())
            keys.append(exp.Ordered(this=is_null, desc=first, nulls_first=not first))
            key.set("nulls_first", not first)
        keys.append(key)
    order.set("expressions", keys)


def _with_dollars(call: exp.RegexpReplace, _: Translation) -> None:
    """Spark writes a back-reference as $1, and would take \\1 for the digit."""
    if (replacement := call.args.get("replacement")) and replacement.is_string:
        replacement.set("this", re.sub(r"\\(\d)", r"$\1", replacement.name.replace("$", r"\$")))


EVERY_ENGINE: Topics = {
    "a division": {exp.Div: _divide, exp.IntDiv: _divide_whole},
    "an average of decimals": {exp.Avg: _average},
    "a decimal beside a float": {(exp.Case, exp.If, exp.Coalesce, exp.Greatest, exp.Least): _floats_alike},
    "the length of a text in bytes": {"strlen(:x)": "octet_length(:x)"},
    "rounding a float": {
        "round_even(:x, 0)": HALF_TO_EVEN.format(":x"),
        "round_even(:x, :y)": HALF_TO_EVEN.format(":x * power(cast(10 as double), :y)")
        + " * power(cast(10 as double), -:y)",
    },
}
LACKING_QUALIFY = ("postgres", "datafusion", "polars", "mysql", "sqlite", "spark", "trino")  # as sqlglot writes them
NO_QUALIFY: Topics = {"QUALIFY or LIMIT BY": {exp.Select: without_qualify}}
MYSQL: Topics = {
    "parts of dates": {
        "extract(dow from :x)": "dayofweek(:x) - 1",
        "extract(isodow from :x)": "weekday(:x) + 1",
        "extract(doy from :x)": "dayofyear(:x)",
        "extract(week from :x)": "week(:x, 3)",
        "extract(isoyear from :x)": "yearweek(:x, 3) div 100",
        "extract(epoch from :x)": "unix_timestamp(:x)",
        "extract(microseconds from :x)": "second(:x) * 1000000 + microsecond(:x)",
    },
    "arithmetic on dates": {
        ":date - :date2": "datediff(:date, :date2)",
        ":date + :int": "adddate(:date, :int)",
        ":date - :int": "subdate(:date, :int)",
    },
    "the format of a date": {formats.FORMATTED: formats.write},
    "a logarithm": {"log(:x)": "log10(:x)"},
    "NULLs in a window's order": {exp.Window: _nulls_by_a_key},
}
OWN: dict[str, list[Topics]] = {
    "postgres": [to_postgres.POSTGRESQL, to_postgres.ALL_THREE, like.BACKSLASH_ESCAPES],
    "datafusion": [to_postgres.DATAFUSION, to_postgres.ALL_THREE, like.BACKSLASH_ESCAPES],
    "polars": [to_postgres.POLARS, to_postgres.ALL_THREE],
    "clickhouse": [to_clickhouse.RULES, like.BACKSLASH_ESCAPES],
    "mysql": [MYSQL, like.BACKSLASH_ESCAPES],
    "spark": [{"a regular expression": {exp.RegexpReplace: _with_dollars}}, like.BACKSLASH_ESCAPES],
    "trino": [{"the length of a text in bytes": {"strlen(:x)": "length(to_utf8(:x))"}}],
}


def write(work: Translation) -> None:
    for span in work.statement.resolved.find_all(exp.Interval):
        if span.unit and span.this.unnest().is_number:  # a rule puts the count in parentheses
            span.set("this", exp.Literal.string(span.this.unnest().sql()))
    if work.target == "duckdb":
        for part in work.statement.resolved.find_all(exp.Extract):
            if part.expression.is_type("timestamptz"):  # sqlglot refuses that type, though every engine is in UTC
                part.set("expression", exp.Paren(this=part.expression))
        return
    if work.rewritten or (work.statement.dialect != "duckdb" and needs_correcting(work.statement.resolved)):
        retype(work.statement, "duckdb")
    _rules(work.target).apply(work)
    if work.target == "sqlite":
        adapt(work.statement.resolved)  # here, where the types are known; sqlglot would lose what is a date


@cache
def _rules(target: str) -> Rules:
    tables = [*OWN.get(target, ()), *([NO_QUALIFY] if target in LACKING_QUALIFY else []), EVERY_ENGINE]
    return Rules(*tables, verbatim=BORROWED.get(target, target) or "postgres")
