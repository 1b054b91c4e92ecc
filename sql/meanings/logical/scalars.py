"""Keep the meaning of enums, UUIDs, times, intervals and binary, also on an engine that holds them as text."""

from contextlib import suppress

from sqlglot import exp
from sqlglot.errors import UnsupportedError

from ....storage.tables.text_forms import MISFITS, interval, stored
from ...rules import without_aliases
from ...templates import case, fill
from ...types import as_column, data_type
from ..patterns import Topics, Translation
from .operations import STORED, constant, name_of, operation, shape

ORDERINGS = (exp.Between, exp.GT, exp.GTE, exp.LT, exp.LTE)
COMPARISONS = (exp.EQ, exp.NEQ, exp.In, *ORDERINGS)
# These need to know no more of a value than whether it equals another, or comes before it.
PASSING_ON = (exp.Select, exp.Alias, exp.Group, exp.Count, exp.Distinct, exp.Is, exp.Ordered, exp.Window, exp.Tuple)
WAS_CAST = "benchgate cast"
SORTS_ENUMS = ("postgres", "duckdb", "clickhouse")  # these targets hold them as enums. MySQL's only sort as such


def _rank(value: exp.Expr) -> exp.Expr:
    return case(((label, rank) for rank, label in enumerate(shape(value).labels)), _label(value))


def _label(value: exp.Expr) -> exp.Expr:
    return operation("label", "text", value)


def _is_enum(value: exp.Expr, work: Translation) -> bool:
    return work.target in SORTS_ENUMS and name_of(value) != "text" and bool(work.native_type(shape(value)))


def _sort_key(key: exp.Ordered, work: Translation) -> exp.Expr | None:
    value = key.this
    if isinstance(query := key.parent and key.parent.parent, exp.Select) and not value.text("table"):
        value = without_aliases(exp.paren(value), query).this
    if shape(value).logical == "enum" and not _is_enum(value, work):
        key.set("this", _rank(value))
    elif shape(value).logical == "uuid" and "clickhouse" in (work.target, work.statement.dialect):
        halves = ":x" if work.target == "clickhouse" else "substring(:x, 20) || substring(:x, 1, 18)"
        key.set("this", fill(halves, x=_label(value)))  # ClickHouse sorts by the second half first
    elif shape(value).logical == "interval" and (length := _microseconds(value, work)):
        key.set("this", length)
    else:
        return None
    return key


def _extreme(call: exp.Min | exp.Max, work: Translation) -> exp.Expr | None:
    """MySQL takes that of the labels."""
    if (own := shape(call.this)).logical != "enum" or isinstance(call.parent, exp.Window | exp.Filter):
        return None
    if work.statement.dialect == "mysql":
        return type(call)(this=_label(call.this))
    return None if _is_enum(call.this, work) else case(enumerate(own.labels), type(call)(this=_rank(call.this)))


def _enums_compared(test: exp.Expr, work: Translation) -> exp.Expr | None:
    """With a text, DuckDB and MySQL compare the label."""
    sides = list(test.iter_expressions())
    if not (labels := next((own.labels for own in map(shape, sides) if own.labels), None)):
        return None
    is_ordering, dialect = isinstance(test, ORDERINGS), work.statement.dialect
    texts = [each for each in sides if each.is_string]
    if not is_ordering and all(each.name in labels for each in texts):
        return None
    by_rank = is_ordering and all(each.name in labels for each in texts)
    by_rank = by_rank and dialect != "mysql" and (dialect != "duckdb" or all(each.meta.get(WAS_CAST) for each in texts))
    for side in sides:
        if side.is_string and by_rank:
            side.replace(exp.convert(labels.index(side.name)))
        elif shape(side).labels:
            side.replace(_rank(side) if by_rank else _label(side))
    return test


def _named_cast(cast: exp.Cast, _: Translation) -> exp.Expr | None:
    """The other engines lack the types that the schema names. A text is taken for the type that it meets."""
    if cast.to.this not in (exp.DType.USERDEFINED, exp.DType.ENUM):
        return None
    cast.this.meta[WAS_CAST] = True
    return cast.this


def _constants(test: exp.Expr, work: Translation) -> exp.Expr | None:
    """As the files spell them, for a column that the engine holds as text."""
    sides = list(test.iter_expressions())
    own = next((own for own in map(shape, sides) if own.logical in ("uuid", "time", "binary", "interval")), None)
    if not own or not test.find(exp.Column):
        return None
    if own.logical == "interval":
        lengths = [_microseconds(each, work) for each in sides]
        for side, length in zip(sides, lengths, strict=True) if all(lengths) else ():
            side.replace(length)
        return test if all(lengths) else None
    for side in sides:
        given = constant(side.expressions[0] if side.name.lower() == "touuid" and side.expressions else side)
        with suppress(*MISFITS):
            if given.is_string or isinstance(given, exp.HexString):
                text = exp.convert(stored(given.name if given.is_string else f"0x{given.name}", own))
                is_bytes = own.logical == "binary" and work.native_type(own)
                side.replace(operation("bytes", "binary", exp.convert(text.name[2:])) if is_bytes else text)
    return test


def _microseconds(span: exp.Expr, work: Translation) -> exp.Expr | None:
    """Of an interval, for ClickHouse, which holds those as text, and for DuckDB, which cannot add them up exactly."""
    if work.target != "clickhouse" and not (work.target == "duckdb" and isinstance(span.parent, exp.Sum | exp.Avg)):
        return None
    if name_of(span := span.unnest()) == "interval":
        return span.expressions[0].copy()
    if isinstance(span, exp.Column) and shape(span).logical == "interval":
        return operation("microseconds", "bigint", span)
    with suppress(*MISFITS):
        text = f"{span.name} {span.text('unit')}" if isinstance(span, exp.Interval) else constant(span).name
        return exp.convert(interval(text).length)
    return None


def _of_intervals(call: exp.Expr, work: Translation) -> exp.Expr | None:
    span = call.expression if isinstance(call, exp.Extract) else call.this
    if shape(span).logical != "interval" or not (span.find(exp.Column) and (length := _microseconds(span, work))):
        return None
    if isinstance(call, exp.Extract | exp.TimeToUnix):
        is_epoch = isinstance(call, exp.TimeToUnix) or call.name.lower() == "epoch"
        return fill(":x / 1e6", x=length) if is_epoch else None
    if isinstance(call.parent, exp.Window | exp.Filter):
        return None
    return operation("interval", "interval", type(call)(this=length))


def _part_of_a_time(call: exp.Expr, work: Translation) -> exp.Expr | None:
    unit, value = (call.name.lower(), call.expression) if isinstance(call, exp.Extract) else (call.key, call.this)
    if shape(value).logical != "time" or work.native_type(shape(value)) or unit not in ("hour", "minute"):
        return None
    return fill(f"cast(substring(:x, {1 if unit == 'hour' else 4}, 2) as int)", x=_label(value))


def in_usable_type(column: exp.Expr, work: Translation) -> exp.Expr | None:
    """After all other rules. Raises UnsupportedError if the query needs more of a column than its text gives."""
    own, user = shape(column), column.parent
    while isinstance(user, exp.Paren):
        user = user.parent
    if not (own.logical and column.meta.get(STORED)) or name_of(user):
        return None
    if own.logical == "enum":
        keeps_type = (*PASSING_ON, *COMPARISONS, exp.Min, exp.Max, exp.ArrayAgg)
        return None if isinstance(user, keeps_type) else _label(column)
    if own.logical == "uuid" and isinstance(user, (exp.Min, exp.Max, *ORDERINGS)):
        return _label(column) if work.target in ("clickhouse", "postgres") else None
    if work.native_type(own) or own.logical in ("json", "uuid", "time"):
        return None
    usual = own.type_name and as_column("", data_type(own))
    if isinstance(user, PASSING_ON) and not (own.logical == "numeric" and isinstance(user, exp.Ordered)):
        return None
    if own.logical == "numeric" and work.target in ("duckdb", "clickhouse", "datafusion"):  # their floats have NaN
        return exp.cast(_label(column), "double")
    if usual and not usual.parts and work.target in ("duckdb", "postgres"):
        return exp.cast(_label(column), data_type(own))
    if isinstance(user, exp.EQ | exp.NEQ | exp.In) and not own.parts:
        return None
    raise UnsupportedError(f"it holds the column {own.name}, of the type {own.full_type}, only as text")


RULES: Topics = {
    "a named type": {exp.Cast: _named_cast},
    "the order of an enum or an interval": {exp.Ordered: _sort_key, (exp.Min, exp.Max): _extreme},
    "a comparison of enums": {COMPARISONS: _enums_compared},
    "a UUID, a time, an interval or binary as a constant": {COMPARISONS: _constants},
    "arithmetic on intervals": {(exp.Sum, exp.Avg, exp.Min, exp.Max, exp.Extract, exp.TimeToUnix): _of_intervals},
    "a part of a time": {(exp.Extract, exp.Hour, exp.Minute): _part_of_a_time},
}
