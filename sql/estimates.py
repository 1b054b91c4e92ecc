"""Approximate counts and quantiles: find them in a query, and write them for another engine."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from sqlglot import exp

from .templates import concatenated

NAMED = exp.Anonymous | exp.AnonymousAggFunc | exp.ParameterizedAgg
COUNT = re.compile(r"uniq(combined(64)?|hll12|theta)?(?P<if>if)?")
QUANTILE = re.compile(r"(quantile|median)(?P<kind>tdigest|deterministic|timing|bfloat16|)(?P<if>if)?")
ANY = re.compile(r"approx\w*|reservoir_quantile|hll|topk\w*|uniq(?!exact|upto|ue|_)\w*")
FEWER_DIGITS = {"tdigest": 1e-6, "bfloat16": 0.01, "timing": 0.02}  # the share of a value that these do not keep
LONGEST_TIMING = 30_000
LEAST_ACCURACY = 10_000  # Spark's default
NTH = "benchgate_nth"  # the nth smallest value: an operation of meanings/logical, in our own forms of a query
ESTIMATING = ("duckdb", "clickhouse", "spark", "trino")  # the other engines get the exact function


@dataclass(frozen=True)
class Estimate:
    call: exp.Expr  # with its FILTER
    value: exp.Expr  # NULL in the rows that it skips
    level: float | None = None  # None for a count of distinct values
    lost: float = 0


def is_approximate(node: exp.Expr) -> bool:
    """Apart from ClickHouse's quantiles, which are exact on few values."""
    if isinstance(node, NAMED):
        return bool(ANY.fullmatch(node.name.lower()))
    return isinstance(node, exp.Func) and node.key.startswith(("approx", "hll"))


def estimates_in(query: exp.Expr) -> list[Estimate]:
    return [estimate for node in query.dfs() if (estimate := estimate_of(node))]


def estimate_of(node: exp.Expr) -> Estimate | None:
    """None also for an approximate function whose error has no known bound."""
    if not isinstance(node, exp.Func):
        return None
    name, kind, condition = node.name.lower() if isinstance(node, NAMED) else "", "", None
    given = node.args.get("params")  # sqlglot's name for the arguments in quantile(0.9)(x)
    values, settings = (list(given), node.expressions) if given else (list(node.expressions), [])
    if found := COUNT.fullmatch(name) or QUANTILE.fullmatch(name):
        kind, condition = found.groupdict().get("kind"), values.pop() if found["if"] and values else None
        level = None if kind is None else settings[0] if settings else exp.Literal.number(0.5)
    elif name == "reservoir_quantile" and len(values) == 2:
        level = values.pop()
    elif isinstance(node, exp.ApproxQuantile) and _is_accurate(node):
        values, level = [node.this], node.args["quantile"]
    elif isinstance(node, exp.ApproxDistinct | exp.Hll) and not any(each.is_number for each in node.iter_expressions()):
        values, level = list(node.iter_expressions()), None
    else:
        return None
    if not values or (level and not level.is_number):
        return None
    values = [each.copy() for own in values for each in (own.expressions if isinstance(own, exp.Distinct) else [own])]
    value = values[0] if level or not values[1:] else reduce(_joined, (exp.cast(each, "text") for each in values))
    if kind == "timing":
        value = exp.case().when(value > LONGEST_TIMING, str(LONGEST_TIMING)).else_(exp.Floor(this=value))
    call = node.parent if isinstance(node.parent, exp.Filter) else node
    if condition := call.expression.this if isinstance(call, exp.Filter) else condition:
        value, kept = exp.case().when(condition, value), value.type
        value.type = kept
    return Estimate(call, value, level and float(level.to_py()), FEWER_DIGITS.get(kind or "", 0))


def _is_accurate(call: exp.ApproxQuantile) -> bool:
    accuracy = call.args.get("accuracy") or exp.Literal.number(LEAST_ACCURACY)
    is_plain = not (call.args.get("weight") or isinstance(call.this, exp.Distinct))
    return is_plain and accuracy.is_int and int(accuracy.name) >= LEAST_ACCURACY


def _joined(one: exp.Expr, other: exp.Expr) -> exp.Expr:
    """ClickHouse counts combinations of several values, and skips those with a NULL."""
    return concatenated(concatenated(one, exp.Literal.string("|~|")), other)


def replaced(query: exp.Query, form: Callable[[int, Estimate], exp.Expr]) -> exp.Query:
    """In place. `form` gets each estimate with its number."""
    for number, estimate in reversed(list(enumerate(estimates_in(query)))):
        new = form(number, estimate)
        new.type = exp.DataType.build("bigint" if estimate.level is None else "double")
        estimate.call.replace(new)
    return query


def with_exact_quantiles(query: exp.Query) -> exp.Query:
    """In place, in ClickHouse's SQL. Its `quantile` and `median` give just this for up to 8,192 values."""
    for each in reversed(estimates_in(query)):
        if each.level is not None:
            level = exp.Literal.number(each.level)
            exact = exp.ParameterizedAgg(this="quantileExactInclusive", expressions=[level], params=[each.value])
            exact.type = exp.DataType.build("double")
            each.call.replace(exact)
    return query


def for_engine(estimate: Estimate, target: str) -> exp.Expr:
    value, estimates = estimate.value, target in ESTIMATING
    if estimate.level is None:
        return exp.ApproxDistinct(this=value) if estimates else exp.Count(this=exp.Distinct(expressions=[value]))
    value, level = exp.cast(value, "double"), exp.Literal.number(estimate.level)
    if estimates:
        return exp.ApproxQuantile(this=value, quantile=level)
    order = exp.Order(expressions=[exp.Ordered(this=value, nulls_first=False)])
    return exp.WithinGroup(this=exp.PercentileCont(this=level), expression=order)
