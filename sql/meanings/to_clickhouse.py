"""For ClickHouse, in a session with the adapter's settings for standard SQL, such as `join_use_nulls`."""

from sqlglot import exp

from ..templates import fill
from ..types import INTEGERS
from . import formats
from .dates import bucket
from .from_clickhouse import UNMATCHED, is_nullable
from .patterns import Topics, Translation
from .types import WHOLE_NUMBERS, places_of

SPREADS = (exp.Stddev, exp.StddevSamp, exp.Variance, exp.CovarSamp)
WHOLE_FRAME = {"start": "UNBOUNDED", "start_side": "PRECEDING", "end": "UNBOUNDED", "end_side": "FOLLOWING"}
BUCKET = "toDateTime64(toInt64(:y) + floor((toInt64(toDateTime64(:x, 0)) - toInt64(:y)) / {seconds}) * {seconds}, 6)"
AWAY_FROM_ZERO = "sign(:{0}) * floor(abs(:{0}) * exp10({1}) + 5e-1) / exp10({1})"


def _in_frame(window: exp.Window, _: Translation) -> exp.Expr | None:
    """Its LAG sees only the frame, and gives 0 for NULL unless the type is Nullable."""
    if not isinstance(call := window.this, exp.Lag | exp.Lead):
        return None
    value = exp.Anonymous(this="toNullable", expressions=[call.this])
    rest = filter(None, map(call.args.get, ("offset", "default")))
    window.set("this", exp.Anonymous(this=f"{call.key}InFrame", expressions=[value, *rest]))
    window.set("spec", exp.WindowSpec(kind="ROWS", **WHOLE_FRAME))
    return window


def _not_in(node: exp.Not, _: Translation) -> exp.Expr | None:
    """It ignores a NULL in the list, which in SQL leaves the test unknown."""
    listed = isinstance(test := node.this.unnest(), exp.In) and test.args.get("query")
    if not (listed and len(listed.selects) == 1):
        return None
    value = listed.selects[0]
    if not (is_nullable(value) or any(each.meta.get(UNMATCHED) for each in value.find_all(exp.Column))):
        return None
    nulls = exp.select("count(*) - count(v)").from_(listed.this.subquery(exp.TableAlias(this="listed", columns=["v"])))
    return fill(":x and case when :y = 0 then true end", x=node, y=nulls.subquery())


def _spread(node: exp.Expr, _: Translation) -> exp.Expr | None:
    """Of one row, it gives NaN for NULL."""
    call = node
    while isinstance(call, exp.Window | exp.Filter):
        call = call.this
    is_inner = node.arg_key == "this" and isinstance(node.parent, exp.Window | exp.Filter)
    return fill("ifNotFinite(:x, null)", "clickhouse", x=node) if isinstance(call, SPREADS) and not is_inner else None


def _to_decimal(cast: exp.Cast, _: Translation) -> exp.Expr | None:
    """It cuts the places that do not fit, where others round."""
    sizes = cast.to.expressions
    if not (cast.to.is_type("decimal") and sizes[1:] and cast.this.is_type(*exp.DataType.REAL_TYPES)):
        return None
    places = int(sizes[1].name)
    finer = cast.this if cast.this.is_type("decimal") else exp.cast(cast.this, f"decimal(38, {min(places + 8, 20)})")
    cast.set("this", fill(f"round(:x, {places})", "clickhouse", x=finer))
    return cast


def _with_its_places(cast: exp.Cast, _: Translation) -> exp.Expr | None:
    places = places_of(cast.this, 0)
    return fill(f"toDecimalString(:x, {places})", "clickhouse", x=cast.this) if places else None


def _in_order(call: exp.Expr, _: Translation) -> exp.Expr | None:
    """An aggregate takes no ORDER BY, so an array of its values is sorted."""
    order = call.this
    if not isinstance(order, exp.Order) or isinstance(call.parent, exp.Window | exp.Filter):
        return None
    directions = {bool(key.args.get("desc")) for key in order.expressions}
    distinct = isinstance(order.this, exp.Distinct)
    if len(directions) > 1:
        return None
    kept = "isNotNull(:x)" if isinstance(call, exp.GroupConcat) else "1"
    pairs = f"group{'Uniq' * distinct}ArrayIf((:x, :y), {kept})"
    pairs = f"array{'Reverse' * directions.pop()}Sort(p -> tupleElement(p, 2), {pairs})"
    values = f"arrayMap(p -> tupleElement(p, 1), {pairs})"
    template = {
        exp.GroupConcat: f"if(count(:x) = 0, null, arrayStringConcat({values}, :z))",
        exp.First: f"arrayElement({values}, 1)",
        exp.Last: f"arrayElement({values}, -1)",
    }.get(type(call), values)
    keys = exp.Anonymous(this="tuple", expressions=[key.this for key in order.expressions])
    value, separator = order.this.expressions[0] if distinct else order.this, call.args.get("separator")
    return fill(template, "clickhouse", x=value, y=keys, z=separator or exp.Literal.string(","))


def _skipping_nulls(call: exp.ConcatWs, _: Translation) -> exp.Expr:
    separator, *values = call.expressions
    return fill("arrayStringConcat(:x, :y)", "clickhouse", x=exp.Array(expressions=values), y=separator)


def _series(table: exp.Table, _: Translation) -> exp.Expr | None:
    if not (isinstance(series := table.this, exp.GenerateSeries) and table.alias_column_names):
        return None
    step = series.args.get("step") or exp.Literal.number(1)
    if isinstance(step, exp.Interval) and step.unit and step.name.isdigit():
        unit = step.text("unit").removesuffix("S")
        value, count = f":x + interval (number * {step.name}) {unit}", f"dateDiff('{unit.lower()}', :x, :y)"
    elif step.is_int and step.name.isdigit() and int(step.name) and series.args["start"].is_type(*INTEGERS):
        value, count = f":x + toInt64(number) * {step.name}", ":y - :x"
    else:
        return None
    before = "<" if series.args.get("is_end_exclusive") else "<="
    rows = f"select {value} from numbers(toUInt64(greatest(coalesce({count}, 0), 0)) + 1) where {value} {before} :y"
    listed = fill(rows, "clickhouse", x=series.args["start"], y=series.args["end"])
    return exp.Subquery(this=listed, alias=table.args["alias"])


def _one_of_each_name(select: exp.Select, _: Translation) -> None:
    """It refuses two columns of one alias."""
    names = select.named_selects
    for at, output in enumerate(select.selects if not select.parent else ()):
        if isinstance(output, exp.Alias) and output.alias in names[:at]:
            output.set("alias", exp.to_identifier(f"{output.alias}_{at + 1}"))


RULES: Topics = {
    "parts of dates": {
        "extract(dow from :x)": "toDayOfWeek(:x) % 7",
        "extract(isodow from :x)": "toDayOfWeek(:x)",
        "extract(doy from :x)": "toDayOfYear(:x)",
        "extract(week from :x)": "toISOWeek(:x)",
        "extract(isoyear from :x)": "toISOYear(:x)",
        "extract(epoch from :x)": "toUnixTimestamp64Micro(toDateTime64(:x, 6)) / 1e6",
        "extract(microseconds from :x)": "toUnixTimestamp64Micro(toDateTime64(:x, 6)) % 60000000",
    },
    "the start of a period": {exp.DateBin: bucket(BUCKET, "clickhouse")},
    "arithmetic on dates": {
        ":date - :date2": "dateDiff('day', :date2, :date)",
        "make_date(:x, :y, :z)": "makeDate32(:x, :y, :z)",
    },
    "the format of a date": {formats.FORMATTED: formats.write},
    "a time zone": {
        ":zoned at time zone :y": "toDateTime64(toString(toTimeZone(:zoned, :y)), 6, 'UTC')",
        ":x at time zone :y": "toTimeZone(toDateTime64(toString(:x), 6, :y), 'UTC')",
    },
    "a cast": {
        **{f"cast(:real as {kind})": f"cast(round(:real) as {kind})" for kind in WHOLE_NUMBERS},
        "cast(:x as timestamp)": "toDateTime64(:x, 6)",
        exp.Cast: _to_decimal,
    },
    "rounding a float": {
        "round_even(:x, :y)": "roundBankers(:x, :y)",
        "round(:float)": AWAY_FROM_ZERO.format("float", 0),
        "round(:float, :y)": AWAY_FROM_ZERO.format("float", ":y"),
    },
    "a logarithm": {"log(:x)": "log10(:x)"},
    "a function of text": {
        **{f"{name}(:x)": f"{name}UTF8(:x)" for name in ("upper", "lower", "reverse")},
        **{f"{name}(:x, :y)": f"{name}UTF8(:x, :y)" for name in ("left", "right", "substring")},
        "substring(:x, :y, :z)": "substringUTF8(:x, :y, :z)",
        "translate(:x, :y, :z)": "translateUTF8(:x, :y, :z)",
        "cast(:decimal as text)": _with_its_places,
        "strpos(:x, :y)": "positionUTF8(:x, :y)",
        "split_part(:x, :y, :z)": "if(isNull(:x), null, arrayElement(splitByString(:y, assumeNotNull(:x)), :z))",
        "string_split(:x, :y)": "splitByString(:y, assumeNotNull(:x))",
        "array_to_string(:x, :y)": "arrayStringConcat(:x, :y)",
        exp.ConcatWs: _skipping_nulls,
    },
    "a regular expression": {
        "regexp_matches(:x, :y, 'i')": "match(:x, concat('(?i)', :y))",
        "regexp_replace(:x, :y, :z)": "replaceRegexpOne(:x, :y, :z)",
        "regexp_replace(:x, :y, :z, 'g')": "replaceRegexpAll(:x, :y, :z)",
        "regexp_extract(:x, :y)": "regexpExtract(:x, :y, 0)",
        "regexp_extract(:x, :y, :z)": "regexpExtract(:x, :y, :z)",
    },
    "a percentile": {
        "percentile_cont(:y) within group (order by :x)": "quantileExactInclusive(toFloat64(:y))(toFloat64(:x))",
        "percentile_disc(:y) within group (order by :x)": (
            "arrayElement(arraySort(groupArray(:x)), greatest(toInt64(ceil(:y * count(:x))), 1))"
        ),
    },
    "an aggregate with ORDER BY": {(exp.GroupConcat, exp.ArrayAgg, exp.First, exp.Last): _in_order},
    "a series": {exp.Table: _series},
    "a window function": {
        "cume_dist()": "cume_dist()",  # sqlglot would write it in capitals
        "nth_value(:x, :y)": "nth_value(toNullable(:x), :y)",
    },
    "LAG or LEAD": {exp.Window: _in_frame},
    "NOT IN with NULLs": {exp.Not: _not_in},
    "a variance or a deviation": {(*SPREADS, exp.Window, exp.Filter): _spread},
    "two columns of one name": {exp.Select: _one_of_each_name},
}
