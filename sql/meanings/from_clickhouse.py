"""ClickHouse's functions in standard terms, and its defaults: 0 or '' where other engines give NULL."""

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from ..templates import case, fill
from ..types import DATES, TEXTS, TIMESTAMPS
from . import formats
from .dates import IN_ZONE, SUNDAY_WEEK, WHOLE_UNITS, whole_months
from .patterns import Topics, Translation
from .types import WHOLE_NUMBERS, places_of

NULLABLE, UNMATCHED = "benchgate nullable", "benchgate unmatched"  # marks on columns
PARTS = {
    **{"toYear": "year", "toQuarter": "quarter", "toMonth": "month", "toDayOfMonth": "day", "toDayOfYear": "doy"},
    **{"toISOYear": "isoyear", "toHour": "hour", "toMinute": "minute"},
}
BUCKETS = {
    "toStartOfFiveMinutes": 5,
    "toStartOfFiveMinute": 5,
    "toStartOfTenMinutes": 10,
    "toStartOfFifteenMinutes": 15,
}
UNITS = ("year", "month", "week", "day", "hour", "minute", "second")
OPERATORS = {"modulo": "%", "divide": "/", "multiply": "*", "plus": "+", "minus": "-"}
CASTS = {
    **{f"to{sign}Int{bits}": "bigint" for sign in ("", "U") for bits in (8, 16, 32, 64)},
    **{"toFloat32": "real", "toFloat64": "double", "toString": "varchar", "toDate": "date", "toDate32": "date"},
}


def _multi_if(call: exp.Anonymous, _: Translation) -> exp.Expr:
    *pairs, otherwise = call.expressions
    return case(zip(pairs[::2], pairs[1::2], strict=True), default=otherwise)


def _transform(call: exp.Anonymous, _: Translation) -> exp.Expr | None:
    value, old, new, *otherwise = call.expressions
    if not (isinstance(old, exp.Array) and isinstance(new, exp.Array)):
        return None
    return case(zip(old.expressions, new.expressions, strict=False), value, otherwise[0] if otherwise else value.copy())


def _has_any(call: exp.Anonymous, _: Translation) -> exp.Expr | None:
    text, parts = call.expressions
    tests = [fill("strpos(:x, :y) > 0", x=text, y=part) for part in parts.expressions if isinstance(parts, exp.Array)]
    return exp.or_(*tests) if tests else None


def _to_decimal(call: exp.Anonymous, _: Translation) -> exp.Expr:
    value, places = call.expressions[0], int(call.expressions[1].name)
    cut = value if value.is_string else fill(f"trunc(cast(:x as decimal(38, {places + 8})), {places})", x=value)
    return exp.cast(cut, f"decimal(38, {places})")


SPELLINGS: Topics = {
    "parts of dates": {
        **{f"{name}(:x)": f"extract({part} from :x)" for name, part in PARTS.items()},
        **{f"{name}(:x, :y)": f"extract({part} from {IN_ZONE})" for name, part in PARTS.items()},
        "toSecond(:x)": "extract(second from :x)",
        "toWeek(:x)": SUNDAY_WEEK,
        "toRelativeDayNum(:x)": "date_diff('day', date '1970-01-01', cast(:x as date))",
        **{
            f"dateName('{part}', :x)": f"strftime(:x, '{field}')"
            for part, field in (("weekday", "%A"), ("month", "%B"))
        },
        "toYYYYMM(:x)": "extract(year from :x) * 100 + extract(month from :x)",
        "toYYYYMMDD(:x)": "extract(year from :x) * 10000 + extract(month from :x) * 100 + extract(day from :x)",
        "toUnixTimestamp(:x)": "cast(floor(extract(epoch from cast(:x as timestamp))) as bigint)",
        "fromUnixTimestamp(:x)": "timestamp '1970-01-01 00:00:00' + interval (:x) second",
    },
    "the start of a period": {
        **{f"toStartOfInterval(:x, interval 1 {unit})": f"date_trunc('{unit}', :x)" for unit in UNITS},
        "toStartOfInterval(:x, :y)": "time_bucket(:y, :x, timestamp '1970-01-01 00:00:00')",
        **{f"{name}(:x)": f"time_bucket(interval {size} minute, :x)" for name, size in BUCKETS.items()},
        "toStartOfWeek(:x, 1)": "cast(date_trunc('week', :x) as date)",
        "toStartOfWeek(:x)": "cast(date_trunc('week', :x + interval 1 day) - interval 1 day as date)",
        "toLastDayOfMonth(:x)": "last_day(:x)",
    },
    "arithmetic on dates": {
        **{f"add{unit.title()}s(:x, :y)": f":x + interval (:y) {unit}" for unit in UNITS},
        **{f"toInterval{unit.title()}(:x)": f"interval (:x) {unit}" for unit in UNITS},
        **{f"age('{unit}', :x, :y)": whole for unit, whole in WHOLE_UNITS.items()},
        "age('month', :x, :y)": lambda call, _: whole_months(*call.expressions[1:]),
        "age('year', :x, :y)": lambda call, _: whole_months(*call.expressions[1:], template=":x // 12"),
        **{f"subtract{unit.title()}s(:x, :y)": f":x - interval (:y) {unit}" for unit in UNITS},
    },
    "a cast": {
        **{f"{name}(:x)": f"cast(:x as {kind})" for name, kind in CASTS.items()},
        **{f"{name}OrNull(:x)": f"try_cast(:x as {kind})" for name, kind in CASTS.items()},
        **{f"{name}OrZero(:x)": f"coalesce(try_cast(:x as {CASTS[name]}), 0)" for name in CASTS if name[-1].isdigit()},
        **{f"toDecimal{bits}(:x, :const)": _to_decimal for bits in (32, 64, 128)},
        "parseDateTimeBestEffort(:x)": "cast(:x as timestamp)",
        "toDateTime(:const, 'UTC')": "cast(:const as timestamp)",
        "toDateTime(:const)": "cast(:const as timestamp)",
        "toDateTime(:x)": "date_trunc('second', cast(:x as timestamp))",
        "toDateTime64(:const, :y)": "cast(:const as timestamp)",
        "toTimeZone(:x, :y)": IN_ZONE,
        "toDate(:x, :y)": f"cast({IN_ZONE} as date)",
    },
    "an aggregate": {
        **{f"{name}If(:x, :y)": f"{name}(:x) filter (where :y)" for name in ("sum", "avg", "min", "max", "count")},
        "countIf(:x)": "count(*) filter (where :x)",
        **dict.fromkeys(("uniqExact(:x)", "countDistinct(:x)"), "count(distinct :x)"),
        "uniqExact(:x, :y)": "count(distinct (:x, :y))",
        **dict.fromkeys(("uniqExactIf(:x, :y)", "countDistinctIf(:x, :y)"), "count(distinct case when :y then :x end)"),
        **{f"{a}{b}(:x)": f"{c}_{b}(:x)" for a, c in (("stddev", "stddev"), ("var", "var")) for b in ("Pop", "Samp")},
        "quantileExactInclusive(:y)(:x)": "percentile_cont(:y) within group (order by :x)",
        **{
            f"quantiles({levels})(:x)": f"quantile_cont(cast(:x as double), [{levels}])"
            for levels in (", ".join(f":const{n}" for n in range(count)) for count in range(1, 11))
        },
        "quantileExact(:y)(:x)": "list_sort(list(:x))[least(cast(floor(:y * count(:x)) as bigint) + 1, count(:x))]",
        "medianExact(:x)": "list_sort(list(:x))[count(:x) // 2 + 1]",
        "sumDistinct(:x)": "sum(distinct :x)",
        "avgWeighted(:x, :y)": "sum(:x * :y) / sum(:y)",
        **{f"arg{end}If(:x, :y, :z)": f"arg_{end}(:x, case when :z then :y end)" for end in ("Min", "Max")},
        "groupArray(:x)": "list(:x) filter (where :x is not null)",
        "groupUniqArray(:x)": "list(distinct :x) filter (where :x is not null)",
    },
    "a function of arrays": {
        "arrayElement(:x, :const)": lambda call, _: exp.Bracket(
            this=call.expressions[0], expressions=call.expressions[1:], offset=1
        ),
        "arrayStringConcat(:x, :y)": "array_to_string(:x, :y)",
    },
    "a condition": {
        "isNull(:x)": ":x is null",
        "isNotNull(:x)": ":x is not null",
        "assumeNotNull(:x)": ":x",
        "toNullable(:x)": ":x",
        "empty(:x)": ":x = ''",
        "notEmpty(:x)": ":x <> ''",
        "notLike(:x, :y)": ":x not like :y",
        ("multiif",): _multi_if,
        ("transform",): _transform,
        ("multisearchany",): _has_any,
    },
    "arithmetic": {
        "intDiv(:x, :y)": ":x // :y",
        "intDivOrZero(:x, :y)": "case when :y = 0 then 0 else :x // :y end",
        **{f"{name}(:x, :y)": f":x {sign} :y" for name, sign in OPERATORS.items()},
        "roundBankers(:x, :y)": "round_even(:x, :y)",
    },
    "a function of text": {
        "lengthUTF8(:x)": "length(:x)",
        "lowerUTF8(:x)": "lower(:x)",
        "upperUTF8(:x)": "upper(:x)",
        "substringUTF8(:x, :y, :z)": "substring(:x, :y, :z)",
        "positionCaseInsensitive(:x, :y)": "strpos(lower(:x), lower(:y))",
        "replaceAll(:x, :y, :z)": "replace(:x, :y, :z)",
        "leftPad(:x, :y, :z)": "lpad(:x, :y, :z)",
        "rightPad(:x, :y, :z)": "rpad(:x, :y, :z)",
        "countSubstrings(:x, :y)": "(length(:x) - length(replace(:x, :y, ''))) // length(:y)",
        "trimBoth(:x)": "trim(:x)",
        "splitByChar(:y, :x)[:const]": "split_part(:x, :y, :const)",
        "splitByString(:y, :x)[:const]": "split_part(:x, :y, :const)",
    },
    "a regular expression": {
        "replaceRegexpAll(:x, :y, :z)": "regexp_replace(:x, :y, :z, 'g')",
        "replaceRegexpOne(:x, :y, :z)": "regexp_replace(:x, :y, :z)",
        "extract(:x, :const)": lambda call, _: first_group(*call.expressions),
    },
    "the format of a date": {exp.TimeToStr: formats.read},
    "LAG or LEAD": {
        ("laginframe",): lambda call, _: _neighbour(exp.Lag, call),
        ("leadinframe",): lambda call, _: _neighbour(exp.Lead, call),
    },
}


def first_group(text: exp.Expr, pattern: exp.Expr) -> exp.Expr:
    """What a regular expression's first group matches, or all of it if it has none."""
    has_group = "(" in pattern.name.replace("\\(", "").replace("(?", "")
    return fill(f"regexp_extract(:x, :y, {has_group:d})", x=text, y=pattern)


def _neighbour(kind: type[exp.Expr], call: exp.Anonymous) -> exp.Expr:
    frame = call.parent and call.parent.args.get("spec")
    reach = frame.text("start" if kind is exp.Lag else "end").upper() if frame else "UNBOUNDED" * (kind is exp.Lag)
    needed = call.expressions[1].name if call.expressions[1:] else "1"
    if reach != "UNBOUNDED" and not (reach.isdigit() and needed.isdigit() and int(reach) >= int(needed)):
        raise UnsupportedError(f"it has no equivalent of {call.name} in a frame that may lack the row")
    if frame:
        frame.pop()
    return kind(**dict(zip(("this", "offset", "default"), call.expressions, strict=False)))


def mark_nulls(work: Translation) -> None:
    """Note on each column whether its type is Nullable, and whether an outer join may find no row for it."""
    statement = work.statement
    nullable = {(table.name, c.name) for table in statement.schema for c in table.columns if c.nullable}

    def mark(column: exp.Column) -> None:
        if NULLABLE not in column.meta:
            column.meta[NULLABLE] = True  # for a recursion, and a column whose table is unknown
            if definitions := statement.definitions(column):
                for inner in (inner for each in definitions for inner in each.find_all(exp.Column)):
                    mark(inner)
                column.meta[NULLABLE] = any(map(is_nullable, definitions))
            elif stored := statement.stored_column(column):
                column.meta[NULLABLE] = (stored[0].name, stored[1]) in nullable

    for column in statement.resolved.find_all(exp.Column):
        mark(column)
        column.meta[UNMATCHED] = _may_be_unmatched(column)


def _may_be_unmatched(column: exp.Column) -> bool:
    select, within = column.parent_select, column.find_ancestor(exp.Join, exp.Select)
    if not (select and select.args.get("from_")):
        return False
    earlier, outer = {select.args["from_"].this.alias_or_name}, set()
    for join in select.args.get("joins", ()):
        if join is within:
            break
        if join.kind not in ("SEMI", "ANTI"):
            outer |= {join.alias_or_name} if join.side in ("LEFT", "FULL") else set()
            outer |= earlier if join.side in ("RIGHT", "FULL") else set()
        earlier.add(join.alias_or_name)
    return column.table in outer


def is_nullable(node: exp.Expr) -> bool:
    """By ClickHouse's types, after `mark_nulls`."""
    if isinstance(node, exp.Column):
        return node.meta.get(NULLABLE, True)
    if isinstance(node, exp.Coalesce):
        return all(map(is_nullable, node.iter_expressions()))
    if isinstance(node, exp.Case | exp.If):
        otherwise = node.args.get("default") or node.args.get("false")
        branches = [each.args["true"] for each in node.args.get("ifs") or [node]]
        return not otherwise or any(map(is_nullable, [otherwise, *branches]))
    if isinstance(node, exp.Null | exp.Nullif | exp.TryCast | exp.Query):
        return True
    if isinstance(node, exp.Filter | exp.Window):
        return is_nullable(node.this)
    return not isinstance(node, exp.Count | exp.Is) and any(map(is_nullable, node.iter_expressions()))


def _default(value: exp.Expr) -> exp.Expr | None:
    """What ClickHouse gives in place of NULL. None if the type is Nullable, or unknown."""
    kinds = {
        "0": (*exp.DataType.NUMERIC_TYPES,),
        "''": TEXTS,
        "false": ("boolean",),
        "date '1970-01-01'": DATES,
        "timestamp '1970-01-01 00:00:00'": TIMESTAMPS,
    }
    found = (fill(default) for default, types in kinds.items() if value.is_type(*types))
    return None if is_nullable(value) else next(found, None)


def _or_default(value: exp.Expr) -> exp.Expr | None:
    return (default := _default(value)) and fill("coalesce(:x, :y)", x=value, y=default)


def _of_no_rows(node: exp.Expr, _: Translation) -> exp.Expr | None:
    is_filtered, select = isinstance(node, exp.Filter), node.parent_select
    if isinstance(node.parent, exp.Filter | exp.Window) or (not is_filtered and select and select.args.get("group")):
        return None
    aggregate = node.this if is_filtered else node
    node.type = aggregate.type
    return _or_default(node) if isinstance(aggregate, exp.Sum | exp.Min | exp.Max) else None


def _past_the_edge(call: exp.Lag | exp.Lead, _: Translation) -> exp.Expr | None:
    if call.args.get("default") or not (default := _default(call.this)):
        return None
    return type(call)(this=call.this, offset=call.args.get("offset") or exp.Literal.number(1), default=default)


def _rolled_up_keys(select: exp.Select, _: Translation) -> exp.Expr | None:
    group = select.args.get("group")
    keys = [key for each in group.find_all(exp.Rollup, exp.Cube) for key in each.expressions] if group else []
    outputs = [each.unalias() for each in select.selects if each.unalias() in keys]
    for output in outputs:
        output.replace(_or_default(output) or output)
    return select if outputs else None


def _ignoring_nulls(test: exp.In, _: Translation) -> exp.Expr | None:
    listed = test.args.get("query")
    if not (
        isinstance(test.parent, exp.Not) and listed and len(listed.selects) == 1 and is_nullable(listed.selects[0])
    ):
        return None
    return fill(":x in (select v from (select 1) as listed (v) where v is not null)", x=test.this).transform(
        lambda node: listed.this if isinstance(node, exp.Select) and not node.args.get("from_") else node, copy=False
    )


def _cut_quotient(division: exp.Div, _: Translation) -> exp.Expr | None:
    """A quotient of decimals has only the places of its dividend."""
    if not division.is_type("decimal") or not (places := places_of(division.left, 0)):
        return None
    return fill(f"trunc(cast(:x as decimal(38, {places + 8})), {places})", x=division)


MEANINGS: Topics = {
    "a quotient of decimals": {exp.Div: _cut_quotient},
    "arithmetic on dates": {f":timestamp {sign} :int": f":timestamp {sign} interval (:int) second" for sign in "+-"},
    "a cast": {f"cast(:real as {kind})": f"cast(trunc(:real) as {kind})" for kind in WHOLE_NUMBERS},
    "rounding a float": {"round(:float)": "round_even(:float, 0)", "round(:float, :y)": "round_even(:float, :y)"},
    "0 or '' for a row that a join did not find": {
        exp.Column: lambda column, _: _or_default(column) if column.meta.get(UNMATCHED) else None
    },
    "0 or '' as the aggregate of no rows": {(exp.Sum, exp.Min, exp.Max, exp.Filter): _of_no_rows},
    "0 or '' from LAG or LEAD": {(exp.Lag, exp.Lead): _past_the_edge},
    "0 or '' for a key that is rolled up": {exp.Select: _rolled_up_keys},
    "NOT IN, which ignores NULLs": {exp.In: _ignoring_nulls},
}
