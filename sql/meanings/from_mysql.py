"""MySQL's functions in standard terms, its comparisons without case, and the places of its quotients."""

from sqlglot import exp

from ..templates import case, fill
from ..types import TEXTS
from . import formats
from .clauses import after_grouping
from .dates import SUNDAY_WEEK, WHOLE_UNITS, whole_months
from .patterns import Topics, Translation
from .types import places_of

ADDED_PLACES = 4  # the default of div_precision_increment
SUNDAY = "cast(:x as date) - cast(extract(dow from :x) as int)"


def _field(call: exp.Anonymous, _: Translation) -> exp.Expr:
    value, *listed = call.expressions
    return case(((value.eq(each), at) for at, each in enumerate(listed, 1)), default=exp.Literal.number(0))


def _from_unixtime(call: exp.UnixToTime, work: Translation) -> exp.Expr | None:
    if not call.args.get("format"):
        return None
    return formats.read(exp.TimeToStr(this=fill("to_timestamp(:x)", x=call.this), format=call.args["format"]), work)


SPELLINGS: Topics = {
    "parts of dates": {
        "weekday(:x)": "extract(isodow from :x) - 1",
        "dayofweek(:x)": "extract(dow from :x) + 1",
        "week(:x, 3)": "extract(week from :x)",
        **dict.fromkeys(("week(:x)", "week(:x, 0)"), SUNDAY_WEEK),
        **{f"yearweek(:x, {mode})": "extract(isoyear from :x) * 100 + extract(week from :x)" for mode in (1, 3)},
        "yearweek(:x)": f"extract(year from {SUNDAY}) * 100 + (extract(doy from {SUNDAY}) + 6) // 7",
        "extract(year_month from :x)": "extract(year from :x) * 100 + extract(month from :x)",
        "time_to_sec(:x)": "extract(hour from :x) * 3600 + extract(minute from :x) * 60 + extract(second from :x)",
        "unix_timestamp(:x)": "extract(epoch from cast(:x as timestamp))",
    },
    "arithmetic on dates": {
        "to_days(:x)": "date_diff('day', date '1970-01-01', cast(:x as date)) + 719528",
        "datediff(:x, :y)": "date_diff('day', cast(:y as date), cast(:x as date))",
        "makedate(:x, :y)": "make_date(:x, 1, 1) + cast(:y - 1 as int)",
        **{f"timestampdiff({unit}, :x, :y)": whole for unit, whole in WHOLE_UNITS.items()},
        "timestampdiff(month, :x, :y)": lambda node, _: whole_months(node.expression, node.this),
        "timestampdiff(year, :x, :y)": lambda node, _: whole_months(node.expression, node.this, template=":x // 12"),
    },
    "the format of a date": {exp.TimeToStr: formats.read, exp.UnixToTime: _from_unixtime},
    "a function of text": {
        "find_in_set(:x, :y)": "coalesce(array_position(string_split(:y, ','), :x), 0 * length(:x) * length(:y))",
    },
    "a regular expression": {
        "regexp_replace(:x, :y, :z)": "regexp_replace(:x, :y, :z, 'g')",
        "regexp_substr(:x, :y)": "case when regexp_matches(:x, :y) then regexp_extract(:x, :y) end",
    },
    "a cast": {"cast(:x as char)": "cast(:x as text)", "cast(:x as unsigned)": "cast(:x as bigint)"},
    "a choice from a list": {
        ("field",): _field,
        exp.Elt: lambda call, _: case(enumerate(call.expressions, 1), call.this),
    },
}


def _without_case(node: exp.Expr, _: Translation) -> exp.Expr | None:
    """Only beside a constant: on two columns, LOWER would slow a join that seldom needs it."""
    sides = list(node.iter_expressions())
    constants = [side for side in sides if side.is_string]
    has_letters = any(side.name.lower() != side.name.upper() for side in constants)
    if not (has_letters and all(side.is_type(*TEXTS) for side in sides)):
        return None
    for side in sides:
        side.replace(exp.Literal.string(side.name.lower()) if side.is_string else exp.Lower(this=side.copy()))
    return node


def _sorted_without_case(key: exp.Ordered, _: Translation) -> exp.Expr | None:
    select = key.parent and key.parent.parent
    if not isinstance(select, exp.Select) or select.args.get("distinct"):
        return None
    named = (each.unalias() for each in select.selects if exp.column(each.alias, quoted=True) == key.this)
    if not (value := next(named, key.this)).is_type(*TEXTS):
        return None
    key.set("this", exp.Lower(this=value.copy()))
    return key


def _grouped_without_case(select: exp.Select, _: Translation) -> exp.Expr | None:
    """MySQL shows any one spelling of a group's text. This shows the least."""
    group = select.args.get("group") or exp.Group()
    keys = [key for key in group.expressions if isinstance(key, exp.Column) and key.is_type(*TEXTS)]
    for use in [column for column in after_grouping(select) if column in keys]:
        use.replace(exp.Min(this=use.copy()))
    for key in keys:
        key.replace(exp.Lower(this=key.copy()))
    return select if keys else None


def _as_shown(output: exp.Alias, _: Translation) -> exp.Expr | None:
    if not output.this.find(exp.Div, exp.Avg) or not (places := places_of(output.this, ADDED_PLACES)):
        return None
    output.set("this", fill(f"round(:x, {places})", x=output.this))
    return output


MEANINGS: Topics = {
    "text that is compared without case": {
        (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.In, exp.Between): _without_case,
        "count(distinct :text)": "count(distinct lower(:text))",
        exp.Like: lambda like, _: exp.ILike(**like.args) if like.this.is_type(*TEXTS) else None,
        ":x regexp :y": "regexp_matches(:x, :y, 'i')",
        exp.Ordered: _sorted_without_case,
        exp.Select: _grouped_without_case,
    },
    "rounding a float": {"round(:float)": "round_even(:float, 0)", "round(:float, :y)": "round_even(:float, :y)"},
    "arithmetic on dates": {
        **{f"{name}date(:x, :int)": f":x {sign} interval (:int) day" for name, sign in (("add", "+"), ("sub", "-"))},
        **{f"{name}date(:x, :y)": f":x {sign} :y" for name, sign in (("add", "+"), ("sub", "-"))},
    },
    "DIV of a fraction": {":real div :y": "cast(trunc(:real / :y) as bigint)"},
    "the places of a quotient or an average": {exp.Alias: _as_shown},
}
