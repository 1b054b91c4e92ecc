"""Restate a query with the meanings that DuckDB gives its words."""

from functools import cache

from sqlglot import exp

from ..templates import fill
from ..types import DATES, INTEGERS, TEXTS, TIMESTAMPS
from . import from_clickhouse, from_mysql, from_postgres, like
from .clauses import CLAUSES
from .dates import SECONDS_IN, WHOLE_UNITS
from .patterns import Rules, Topics, Translation
from .types import needs_correcting, retype

OWN = {"postgres": from_postgres, "mysql": from_mysql, "clickhouse": from_clickhouse}
CASTS_TRUNCATE = ("spark", "databricks", "sqlite")
PARTS = {
    **{exp.Year: "year", exp.Quarter: "quarter", exp.Month: "month", exp.Day: "day", exp.DayOfMonth: "day"},
    **{exp.DayOfYear: "doy", exp.DayOfWeekIso: "isodow", exp.WeekOfYear: "week"},
    **{exp.Hour: "hour", exp.Minute: "minute", exp.Second: "second"},
}


def _integer_division(division: exp.Div, _: Translation) -> exp.Expr | None:
    if division.args.get("typed") and division.left.is_type(*INTEGERS) and division.right.is_type(*INTEGERS):
        return fill(
            ":x // nullif(:y, 0)" if division.args.get("safe") else ":x // :y", x=division.left, y=division.right
        )
    division.set("typed", False)
    return None


def _converted(node: exp.Expr, _: Translation) -> exp.Expr | None:
    """sqlglot's mark for a value that MySQL converts as the function around it needs."""
    if node.args.get("format"):
        return None
    is_date = isinstance(node, exp.TsOrDsToDate)
    if node.this.is_type(*DATES, *(() if is_date else TIMESTAMPS)):
        return node.this.copy()
    return exp.cast(node.this, "date" if is_date else "timestampntz")


def _later(node: exp.DateAdd | exp.DateSub, _: Translation) -> exp.Expr | None:
    if not (unit := node.text("unit")):
        return None
    start = exp.cast(node.this, "timestampntz") if node.this.is_string else node.this
    amount = exp.Literal.number(node.expression.name) if node.expression.is_string else node.expression
    return fill(f":x {'+-'[isinstance(node, exp.DateSub)]} interval (:y) {unit}", x=start, y=amount)


def _as_number(node: exp.Expr, _: Translation) -> exp.Expr | None:
    truths = [each for each in node.iter_expressions() if each.is_type("boolean")]
    for truth in truths:
        truth.replace(exp.cast(truth, "int"))
    return node if truths else None


def _as_condition(node: exp.Expr, _: Translation) -> exp.Expr | None:
    if isinstance(node, exp.If) and isinstance(node.parent, exp.Case) and node.parent.this:
        return None
    tested = [node.this, node.expression] if isinstance(node, exp.Connector) else [node.this]
    numbers = [each for each in tested if each.is_type(*exp.DataType.NUMERIC_TYPES)]
    for number in numbers:
        number.replace(exp.paren(number.neq(0)))
    return node if numbers else None


def _as_text(node: exp.Expr, _: Translation) -> exp.Expr | None:
    values = [node.this] if isinstance(node, exp.Pad) else list(node.iter_expressions())
    if isinstance(node, exp.GroupConcat):
        if node.find(exp.Distinct):  # whose ORDER BY must repeat the value
            return None
        values = [node.this.this if isinstance(node.this, exp.Order) else node.this]
    others = [each for each in values if each.is_type(*exp.DataType.NUMERIC_TYPES, *DATES)]
    for other in others:
        other.replace(exp.cast(other, "text"))
    return node if others else None


def _length(node: exp.Length, _: Translation) -> exp.Expr | None:
    if node.this.is_type("array") or isinstance(node.this, exp.Split | exp.ArrayAgg | exp.Filter):
        return fill("array_length(:x)", x=node.this)
    return fill("strlen(:x)", x=node.this) if node.args.get("binary") and node.this.is_type(*TEXTS) else None


def _null_if_any_is(call: exp.Greatest | exp.Least, _: Translation) -> exp.Expr | None:
    if call.args.get("ignore_nulls"):
        return None
    call.set("ignore_nulls", True)
    tests = [each.is_(exp.null()) for each in call.iter_expressions() if not isinstance(each, exp.Literal)]
    return fill("case when :x then null else :y end", x=exp.or_(*tests), y=call) if tests else None


def _so_many_units(product: exp.Mul, _: Translation) -> exp.Expr | None:
    count, span = sorted(product.iter_expressions(), key=lambda side: isinstance(side.unnest(), exp.Interval))
    if not (isinstance(span := span.unnest(), exp.Interval) and span.unit and count.is_type(*INTEGERS)):
        return None
    if not span.name.isdigit():
        return None
    return fill(f"interval (:x{'' if span.name == '1' else f' * {span.name}'}) {span.unit.name}", x=count)


def _slice(part: exp.Bracket, _: Translation) -> exp.Expr | None:
    ends = part.expressions[0]
    if not (
        part.this.is_type(*TEXTS)
        and isinstance(ends, exp.Slice)
        and ends.name.isdigit()
        and ends.text("expression").isdigit()
    ):
        return None
    return fill(f"substring(:x, {ends.name}, {max(0, int(ends.text('expression')) - int(ends.name) + 1)})", x=part.this)


def _before_or_after(call: exp.SubstringIndex, _: Translation) -> exp.Expr | None:
    if not call.args["count"].is_int:
        return None
    count, parts = call.args["count"].to_py(), "string_split(:x, :y)"
    ends = f"1, {count}" if count >= 0 else f"greatest(array_length({parts}) + 1 - {-count}, 1), array_length({parts})"
    template = (
        f"split_part(:x, :y, {count})" if abs(count) == 1 else f"array_to_string(list_slice({parts}, {ends}), :y)"
    )
    return fill(template, x=call.this, y=call.args["delimiter"])


def _without_difference(test: exp.Binary, _: Translation) -> exp.Expr | None:
    """Not every engine has an interval as the difference of two timestamps."""
    span = test.left.unnest()
    if not (isinstance(span, exp.Sub) and span.is_type("interval") and isinstance(test.right, exp.Interval)):
        return None
    if test.right.text("unit").lower().removesuffix("s") not in SECONDS_IN:
        return None
    return type(test)(this=span.left, expression=exp.Add(this=span.right, expression=test.right))


def _as_limit(fetch: exp.Fetch, _: Translation) -> None:
    options = fetch.args.get("limit_options")
    if not (options and (options.args.get("percent") or options.args.get("with_ties"))):
        fetch.replace(exp.Limit(expression=fetch.args.get("count") or exp.Literal.number(1)))


def _star(count: exp.Count, _: Translation) -> None:
    count.set("this", count.this or exp.Star())


SHARED: Topics = {
    "the division of integers": {exp.Div: _integer_division},
    "an escape in LIKE": {(exp.Like, exp.ILike): like.with_escape},
    "parts of dates": {
        tuple(PARTS): lambda node, _: fill(f"extract({PARTS[type(node)]} from :x)", x=node.this),
        (exp.TsOrDsToDate, exp.TsOrDsToTimestamp): _converted,
        "date(:x)": "cast(:x as date)",
        "dayname(:x)": "strftime(:x, '%A')",
        "monthname(:x)": "strftime(:x, '%B')",
    },
    "arithmetic on dates": {(exp.DateAdd, exp.DateSub): _later, exp.Mul: _so_many_units},
    "GREATEST or LEAST of NULL": {(exp.Greatest, exp.Least): _null_if_any_is},
    "a part of a text": {exp.Bracket: _slice, exp.SubstringIndex: _before_or_after},
    "a comparison with an interval": {(exp.GT, exp.GTE, exp.LT, exp.LTE): _without_difference},
    "FETCH": {exp.Fetch: _as_limit},
    "a condition as a number": {(exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div): _as_number},
    "a number as a condition": {(exp.Where, exp.And, exp.Or, exp.Not, exp.If): _as_condition},
    "a number or a date as text": {(exp.DPipe, exp.Concat, exp.ConcatWs, exp.Pad, exp.GroupConcat): _as_text},
    "a length in bytes, or of an array": {exp.Length: _length, "octet_length(:text)": "strlen(:text)"},
    "COUNT()": {exp.Count: _star},
}
OF_DUCKDB: Topics = {
    "parts of dates": {
        "dayofweek(:x)": "extract(dow from :x)",
        "week(:x)": "extract(week from :x)",
        "isoyear(:x)": "extract(isoyear from :x)",
        "yearweek(:x)": "extract(isoyear from :x) * 100 + extract(week from :x)",
        "epoch_ms(:when)": "cast(floor(extract(epoch from :when) * 1000) as bigint)",
        "epoch(:x)": "extract(epoch from :x)",
    },
    "arithmetic on dates": {
        **{f"date_sub('{unit}', :x, :y)": whole for unit, whole in WHOLE_UNITS.items()},
        "date_add(:x, :y)": ":x + :y",
    },
    "a time zone": {"timezone(:y, :x)": ":x at time zone :y"},
    "a function of text": {"prefix(:x, :y)": "starts_with(:x, :y)", "suffix(:x, :y)": "ends_with(:x, :y)"},
    "a regular expression": dict.fromkeys(
        ("regexp_full_match(:x, :y)", ":x similar to :y"), "regexp_matches(:x, ('^(' || :y || ')$'))"
    ),
    "a percentile": {
        "mode(:x)": "mode() within group (order by :x)",
        "quantile(:x, :const)": "percentile_disc(:const) within group (order by :x)",
        "median(:x)": "percentile_cont(0.5) within group (order by :x)",
        "quantile_cont(:x, :const)": "percentile_cont(:const) within group (order by :x)",
        "quantile_disc(:x, :const)": "percentile_disc(:const) within group (order by :x)",
    },
}
TRUNCATING: Topics = {"a cast": from_clickhouse.MEANINGS["a cast"]}


def read(work: Translation) -> None:
    dialect = work.statement.dialect
    spellings, *meanings = _rules(dialect)
    if "clickhouse" in (dialect, work.target):
        from_clickhouse.mark_nulls(work)
    spellings.apply(work)
    if work.rewritten or needs_correcting(work.statement.resolved):
        retype(work.statement, dialect)
    for rules in meanings:
        rules.apply(work)


@cache
def _rules(dialect: str) -> list[Rules]:
    """A dialect's own functions come first, since the types of the expressions around them are unknown until then."""
    own = OWN.get(dialect)
    spellings = own.SPELLINGS if own else OF_DUCKDB if dialect == "duckdb" else {}
    meanings = own.MEANINGS if own else TRUNCATING if dialect in CASTS_TRUNCATE else {}
    return [Rules(CLAUSES, spellings, read_as=dialect), Rules(meanings, read_as=dialect), Rules(SHARED)]
