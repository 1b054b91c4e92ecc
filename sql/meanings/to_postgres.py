"""For PostgreSQL, and for DataFusion and Polars, which have its syntax but not all of its functions and meanings."""

from sqlglot import exp

from ..templates import fill
from . import formats
from .dates import MONTHS, SECONDS_IN, bucket
from .patterns import Function, Topics, Translation
from .types import WHOLE_NUMBERS

SECONDS = "extract(epoch from date_trunc('{}', cast({} as timestamp)))"
SORTED = "array_sort(array_agg(:x) filter (where :x is not null))"
RANK = "cast(:y as double) * (count(:x) - 1)"
BELOW, ABOVE = (f"{SORTED}[cast({end}({RANK}) as bigint) + 1]" for end in ("floor", "ceil"))
DATE_BIN = bucket("date_bin(interval '{seconds} seconds', :x, :y)", "postgres")
HALF_TO_EVEN = "case when {0} - floor({0}) = 0.5 then 2 * round({0} * 0.5) else round({0}) end"
ROUNDING_CASTS = {
    **{same: same for same in (f"cast({cut}(:x) as {kind})" for cut in ("floor", "trunc") for kind in WHOLE_NUMBERS)},
    **{f"cast(:float as {kind})": f"cast({HALF_TO_EVEN.format(':float')} as {kind})" for kind in WHOLE_NUMBERS},
    **{f"cast(:decimal as {kind})": f"cast(round(:decimal) as {kind})" for kind in WHOLE_NUMBERS},
}


def _counted_by(template: str) -> Function:
    """An interval whose count is an expression, which sqlglot would drop."""

    def written(span: exp.Interval, _: Translation) -> exp.Expr | None:
        is_constant = not span.unit or span.this.is_string
        return None if is_constant else fill(template.format(unit=span.text("unit")), "postgres", x=span.this)

    return written


def _ordered_pick(function: str, template: str) -> Function:
    """ARG_MAX, and FIRST with an ORDER BY, by an aggregate that sorts."""

    def written(call: exp.Expr, _: Translation) -> exp.Expr | None:
        if isinstance(call.parent, exp.Window | exp.Filter):
            return None
        if isinstance(call, exp.ArgMax | exp.ArgMin) and not call.args.get("count"):
            value, keys = call.this, [exp.Ordered(this=call.expression, desc=isinstance(call, exp.ArgMax))]
            present = fill(":x is not null and :y is not null", x=value, y=call.expression)
        elif isinstance(call.this, exp.Order):
            value, keys, present = call.this.this, call.this.expressions, exp.true()
            for key in keys if isinstance(call, exp.Last) else ():
                key.set("desc", not key.args.get("desc"))
                key.set("nulls_first", not key.args.get("nulls_first"))
        else:
            return None
        values = exp.Anonymous(this=function, expressions=[exp.Order(this=value, expressions=keys)])
        return fill(template, "postgres", x=exp.Filter(this=values, expression=exp.Where(this=present)))

    return written


def _by_case(node: exp.Filter, _: Translation) -> exp.Expr | None:
    aggregate, condition = node.this.copy(), node.expression.this
    if not isinstance(aggregate, exp.Count | exp.Sum | exp.Avg | exp.Min | exp.Max):
        return None
    value = aggregate.this.expressions[0] if isinstance(aggregate.this, exp.Distinct) else aggregate.this
    kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value
    value.replace(fill("case when :x then :y end", x=condition, y=kept))
    return aggregate


def _enclosed(test: exp.Expr, _: Translation) -> None:
    """DataFusion would take all that follows IS DISTINCT FROM for its operand."""
    if isinstance(test.parent, exp.Connector):
        test.replace(exp.paren(test))


def _try_cast(cast: exp.TryCast, _: Translation) -> exp.Expr:
    return exp.Anonymous(
        this="try_cast", expressions=[exp.Alias(this=cast.this, alias=exp.var(cast.to.sql("postgres")))]
    )


ALL_THREE: Topics = {
    "parts of dates": {
        "extract(second from :x)": "floor(extract(second from :x))",
        "last_day(:x)": "cast(date_trunc('month', :x) + interval '1 month' - interval '1 day' as date)",
    },
    "arithmetic on dates": {
        "date_diff('day', :x, :y)": "cast(:y as date) - cast(:x as date)",
        "date_diff('month', :x, :y)": MONTHS,
        "date_diff('year', :x, :y)": "extract(year from :y) - extract(year from :x)",
        **{
            f"date_diff('{unit}', :x, :y)": (
                f"cast(({SECONDS.format(unit, ':y')} - {SECONDS.format(unit, ':x')}) / {SECONDS_IN[unit]} as bigint)"
            )
            for unit in ("hour", "minute", "second")
        },
        exp.Interval: _counted_by("cast(concat(:x, ' {unit}') as interval)"),
    },
    "the format of a date": {formats.FORMATTED: formats.write},
    "a function of text": {
        "contains(:text, :y)": "strpos(:text, :y) > 0",
        "ends_with(:x, :y)": "right(:x, length(:y)) = :y",
        "substring(:x, -:const)": "right(:x, :const)",
        "string_split(:x, :y)": "(string_to_array(:x, :y))",
    },
}
WITH_ARRAYS = {
    "regexp_extract(:x, :y, 1)": "coalesce((regexp_match(:x, :y))[1], left(:x, 0))",
    "regexp_extract(:x, :y)": "coalesce((regexp_match(:x, concat('(', :y, ')')))[1], left(:x, 0))",
}
POSTGRESQL: Topics = {
    "the start of a period": {exp.DateBin: DATE_BIN},
    "arithmetic on dates": {exp.Interval: _counted_by(":x * interval '1 {unit}'")},
    "rounding a float": {
        "round(:float)": "round(cast(:float as numeric))",
        "round(:float, :y)": "round(cast(:float as numeric), :y)",
        "trunc(:float, :y)": "trunc(cast(:float as numeric), :y)",
    },
    "a remainder": {":float % :y": "cast(:float as numeric) % :y"},
    "a logarithm": {"log(:x, :y)": "log(cast(:x as numeric), cast(:y as numeric))"},
    "a cast": {"cast(:bool as bigint)": "cast(:bool as int)"},
    "an aggregate": {(exp.ArgMax, exp.ArgMin, exp.First, exp.Last): _ordered_pick("array_agg", "(:x)[1]")},
    "a regular expression": WITH_ARRAYS,
    "a part of an array": {"list_slice(:x, :y, :z)": "(:x)[:y : :z]"},
}
DATAFUSION: Topics = {
    "the start of a period": {exp.DateBin: DATE_BIN},
    "a time zone": {
        ":zoned at time zone :y": "to_local_time((:zoned at time zone 'UTC') at time zone :y)",  # a cast has no zone
        ":x at time zone :y": "(:x at time zone :y) at time zone 'UTC'",
    },
    "a cast": {**ROUNDING_CASTS, exp.TryCast: _try_cast},
    "arithmetic": {"sign(:x)": "signum(:x)"},
    "an aggregate": {(exp.ArgMax, exp.ArgMin, exp.First, exp.Last): _ordered_pick("first_value", ":x")},
    "a percentile": {
        "percentile_disc(:y) within group (order by :x)": SORTED + "[greatest(cast(ceil(:y * count(:x)) as int), 1)]",
        "percentile_cont(0.5) within group (order by :x)": "median(cast(:x as double))",
        "percentile_cont(:y) within group (order by :x)": (  # its own is right to only six digits
            f"{BELOW} + ({RANK} - floor({RANK})) * ({ABOVE} - {BELOW})"
        ),
    },
    "a regular expression": WITH_ARRAYS,
    "the length of an array": {"array_length(:x)": "cast(cardinality(:x) as bigint)"},
    "IS DISTINCT FROM": {(exp.NullSafeEQ, exp.NullSafeNEQ): _enclosed},
}
POLARS: Topics = {"a cast": {**ROUNDING_CASTS, exp.TryCast: _try_cast}, "FILTER": {exp.Filter: _by_case}}
