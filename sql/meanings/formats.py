"""The formats of TO_CHAR, DATE_FORMAT, formatDateTime and STRFTIME, field by field."""

import re
from functools import reduce
from itertools import groupby

from sqlglot import Dialect, exp
from sqlglot.errors import UnsupportedError

from ..templates import concatenated, fill
from .dates import IN_ZONE
from .patterns import Translation

# Each field as these write it. Of several spellings the first is written, and "" means that it has none.
COLUMNS = ("duckdb", "postgres", "mysql", "clickhouse", "datafusion")
FIELDS = [
    ("%Y", "YYYY yyyy", "%Y", "%Y", "%Y"),
    ("%y", "YY yy", "%y", "%y", "%y"),
    ("%m", "MM mm", "%m", "%m %c", "%m"),
    ("%-m", "FMMM", "%c", "", "%-m"),
    ("%b", "Mon", "%b", "%b", "%b"),
    ("%B", "FMMonth", "%M", "%M", "%B"),
    ("%d", "DD dd", "%d", "%d", "%d"),
    ("%-d", "FMDD", "%e", "", "%-d"),
    ("%j", "DDD", "%j", "%j", "%j"),
    ("%a", "Dy", "%a", "%a", "%a"),
    ("%A", "FMDay", "%W", "%W", "%A"),
    ("%u", "ID", "", "%u", "%u"),
    ("%w", "", "%w", "%w", "%w"),
    ("%G", "IYYY", "%x", "%G", "%G"),
    ("%V", "IW", "%v", "%V", "%V"),
    ("%H", "HH24 hh24", "%H", "%H", "%H"),
    ("%I", "HH12 HH hh12 hh", "%h %I", "%I %h", "%I"),
    ("%M", "MI mi", "%i", "%i", "%M"),
    ("%S", "SS ss", "%s %S", "%S %s", "%S"),
    ("%f", "US", "%f", "%f", "%6f"),
    ("%p", "AM PM", "%p", "%p", "%p"),
    ("%%", "", "%%", "%%", "%%"),
]
# Fields that the others lack, as a format or an expression of DuckDB's.
COMPOSED = {
    "postgres": {
        "Q": "cast(extract(quarter from :x) as varchar)",
        "D": "cast(extract(dow from :x) + 1 as varchar)",
        "Month": "rpad(strftime(:x, '%B'), 9, ' ')",
        "Day": "rpad(strftime(:x, '%A'), 9, ' ')",
        "MON": "upper(strftime(:x, '%b'))",
        "DY": "upper(strftime(:x, '%a'))",
        "mon": "lower(strftime(:x, '%b'))",
    },
    "mysql": {"%T": "%H:%M:%S", "%r": "%I:%M:%S %p"},
    "clickhouse": {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y"},
}
POSTGRES_FIELD = (
    r'"[^"]*"|(?:FM)?(?i:month|mon|day|dy|[iy]y*(?!w|d)|hh(?:12|24)?|d{1,3}|s{2,5}|i[wd]|m[mis]|us|[ap]m|ww)|[A-Za-z]'
)
# By engine, the functions that write a date, read a date, and read a timestamp.
FUNCTIONS = {
    "postgres": ("to_char(:x, :y)", "to_date(:x, :y)", "cast(to_timestamp(:x, :y) as timestamp)"),
    "datafusion": ("to_char(cast(:x as timestamp), :y)", "to_date(:x, :y)", "to_timestamp(:x, :y)"),
    "polars": ("strftime(:x, :y)", "date(:x, :y)", "strptime(:x, :y)"),
    "mysql": ("date_format(:x, :y)", "str_to_date(:x, :y)", "str_to_date(:x, :y)"),
    "clickhouse": ("formatDateTime(:x, :y)", "toDate32(parseDateTime(:x, :y))", "parseDateTime(:x, :y)"),
}
UNPADDED = {"%-d": "toString(toDayOfMonth(:x))", "%-m": "toString(toMonth(:x))"}  # ClickHouse has no such fields
FORMATTED = (exp.TimeToStr, exp.StrToDate, exp.StrToTime)


def read(node: exp.TimeToStr, work: Translation) -> exp.Expr | None:
    """sqlglot has converted the fields that it knows, or took for known, so that is undone first."""
    dialect = work.statement.dialect
    if not (node.args["format"].is_string and (written := Dialect.get_or_raise(dialect).generator().format_time(node))):
        return None
    if node.this.is_type(*exp.DataType.NUMERIC_TYPES):
        raise UnsupportedError("benchgate knows no equivalent of TO_CHAR of a number")
    known = {name: row[0] for row in FIELDS for name in row[COLUMNS.index(dialect)].split()} | COMPOSED[dialect]
    pieces = []
    for at, piece in enumerate(re.split(f"({POSTGRES_FIELD if dialect == 'postgres' else '%.'})", written[1:-1])):
        if at % 2 and piece not in known and not piece.startswith('"') and piece != "T":
            raise UnsupportedError(f"benchgate knows no equivalent of the field {piece} in a date's format")
        pieces.append(known[piece] if at % 2 and piece in known else piece.strip('"' * (at % 2)).replace("%", "%%"))
    zone, parts = node.args.get("zone"), list[exp.Expr]()
    value = fill(IN_ZONE, x=node.this, y=zone) if zone else node.this
    for is_expression, run in groupby(filter(None, pieces), lambda piece: ":x" in piece):
        if is_expression:
            parts += (fill(each, x=value) for each in run)
        else:
            parts.append(exp.TimeToStr(this=value.copy(), format=exp.Literal.string("".join(run))))
    return reduce(concatenated, parts) if parts else None


def write(node: exp.Expr, work: Translation) -> exp.Expr | None:
    if node.args.get("zone") or not (node.args.get("format") and node.args["format"].is_string):
        return None
    has_time = bool(re.search("%[HI]", node.text("format")))
    function = FUNCTIONS[work.target][0 if isinstance(node, exp.TimeToStr) else 1 + has_time]
    is_split = work.target == "clickhouse" and isinstance(node, exp.TimeToStr)
    pieces = re.split("(%-[dm])", node.text("format")) if is_split else [node.text("format")]
    parts = (
        fill(UNPADDED[piece], "clickhouse", x=node.this)
        if at % 2
        else fill(function, "postgres", x=node.this, y=_in_fields(piece, work.target))
        for at, piece in enumerate(pieces)
    )
    return reduce(concatenated, parts)


def _in_fields(format_: str, target: str) -> exp.Expr:
    column = COLUMNS.index("datafusion" if target == "polars" else target)
    known, pieces = {row[0]: row[column].partition(" ")[0] for row in FIELDS}, re.split(r"(%-?.)", format_)
    for at, piece in enumerate(pieces):
        if at % 2 and not known.get(piece):
            raise UnsupportedError(f"benchgate knows no equivalent of the field {piece} in a date's format")
        if at % 2:
            pieces[at] = known[piece]
        elif target == "postgres" and re.search("[A-Za-z]", piece):
            pieces[at] = f'"{piece}"'
    return exp.Literal.string("".join(pieces))
