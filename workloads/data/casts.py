"""SQL that gives a value a column's type. A value that the type would change stops the conversion."""

import re
from dataclasses import dataclass

from ...contracts.tables import Column
from ...platforms.engine import quoted
from ...sql.types import column_of

MISFIT = "benchgate misfit"  # starts the message of the error that such a value raises
ISO_DATE = r"\d{4}-\d\d?-\d\d?"
ISO_TIME = r"[ T]\d\d?:\d\d(:\d\d(\.\d{1,6}0*)?)?"
ISO_ZONE = r"(Z| UTC| ?[+-]\d\d(:?\d\d)?)"
SPACES = "[ \u00a0\u202f]"  # French puts one of the last two between thousands
NUMBERS, MOMENTS = ("int32", "int64", "decimal", "float64"), ("date", "timestamp", "timestamptz")
NULL_WORDS = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N", "<NA>")  # in doubt even in a column of text
NULL_SIGNS = ("None", "-", "?", ".", "")  # NULL only among numbers, dates or booleans
WIDE_INTEGERS = ("HUGEINT", "UHUGEINT", "BIGNUM")


@dataclass(frozen=True)
class Notation:
    """How a column's values are written as text."""

    nulls: tuple[str, ...] = ()
    decimal: str = "."
    thousands: str | None = None
    date_formats: tuple[str, ...] = ()
    plain: bool = False  # every value has been seen to have a form that a cast keeps whole


def checked(value: str, converted: str, column: Column, notation: Notation) -> str:
    """`converted`, which is NULL for a value that does not fit, with an error in place of that NULL."""
    if converted == value and not notation.nulls:
        return value
    missing = f"{value} is null"
    if notation.nulls:
        missing += f" or trim({value}) in ({', '.join(map(quoted, notation.nulls))})"
    message = f"{quoted(chr(10).join([MISFIT, column.name, column.full_type, '']))} || {value}::varchar"
    return f"case when {missing} then null else coalesce({converted}, error({message})) end"


def from_text(value: str, column: Column, notation: Notation) -> str:
    """DuckDB's own casts are lenient: they round 1.5 to an integer, and drop a time of day or an offset."""
    if column.kind == "text":
        return value
    text = f"trim({value})"
    if column.kind == "bool" or notation.plain:
        return f"try_cast({text} as {column.sql_type})"
    if column.kind in MOMENTS:
        return _moment(text, column, notation)
    if notation.thousands:
        mark = thousands_pattern(notation.thousands)
        grouped = matches(text, rf"[+-]?\d{{1,3}}({mark}\d{{3}})+({re.escape(notation.decimal)}\d*)?")
        text = f"case when {grouped} then regexp_replace({text}, {quoted(mark)}, '', 'g') else {text} end"
    if notation.decimal == ",":
        text = f"translate({text}, ',.', '.,')"
    number = f"try_cast({text} as {column.sql_type})"
    if column.kind == "float64":
        return f"case when not isinf({number}) or {text} ilike '%inf%' then {number} end"
    exact = rf"[+-]?\d*(\.\d{{0,{column.scale}}}0*)?"
    return f"case when {matches(text, exact)} then {number} end"


def _moment(text: str, column: Column, notation: Notation) -> str:
    time = {"date": r"([ T]00:00(:00(\.0+)?)?)?", "timestamp": f"({ISO_TIME})?"}
    iso = ISO_DATE + time.get(column.kind, f"({ISO_TIME}{ISO_ZONE}?)?")
    plain = text
    if column.kind == "timestamptz":  # DuckDB wants seconds before an offset, and no space
        plain = rf"regexp_replace(regexp_replace({text}, ' ([+-])', '\1'), '([ T]\d+:\d\d)([+-])', '\1:00\2')"
    moment = f"case when {matches(text, iso)} then try_cast({plain} as {column.sql_type}) end"
    if not notation.date_formats:
        return moment
    parsed = parsed_date(text, notation.date_formats)
    typed = f"{parsed}::{column.sql_type}"
    return f"coalesce(case when {typed} = {parsed} then {typed} end, {moment})"


def parsed_date(text: str, formats: tuple[str, ...]) -> str:
    """%Y also takes two digits, and would make 1/2/24 a day in the year 24."""
    parsed = f"try_strptime({text}, [{', '.join(map(quoted, formats))}])"
    return f"(case when year({parsed}) >= 100 then {parsed} end)"


def from_typed(value: str, sql_type: str, column: Column) -> str | None:
    """None if values of that type are not converted to the column's without a `select`."""
    if sql_type == "BLOB":
        return f"try(decode({value}))" if column.kind == "text" else None
    if column.kind == "text":
        return value if sql_type == "VARCHAR" else None if is_nested(sql_type) else f"{value}::varchar"
    own = Column("", "int64") if sql_type in WIDE_INTEGERS else column_of("", sql_type)
    if own and own.kind == "text" and not own.parts:
        return from_text(f"{value}::varchar", column, Notation())
    if not own or not any({own.kind, column.kind} <= {*kinds} for kinds in ((*NUMBERS, "bool"), MOMENTS)):
        return None
    typed = f"try_cast({value} as {column.sql_type})"
    if column.kind in MOMENTS:  # Python, and several engines, have no dates outside these years
        within = f"year({typed}) between 1 and 9999"
        return f"case when {within} and try_cast({typed} as {sql_type}) = {value} then {typed} end"
    if column.kind == "float64" and own.kind in ("float64", "decimal"):
        return typed
    return f"case when try_cast({typed} as {sql_type}) = {value} then {typed} end"


def natural_column(name: str, sql_type: str) -> Column:
    """The column for values of a DuckDB type, where no other is declared."""
    if sql_type in WIDE_INTEGERS:
        return Column(name, "int64", nullable=True)
    other = Column(name, "text", nullable=True, logical="other", type_name=sql_type.lower())
    return column_of(name, sql_type) or other


def is_nested(sql_type: str) -> bool:
    return sql_type.endswith("]") or sql_type.startswith(("STRUCT", "MAP", "UNION", "VARIANT"))


def thousands_pattern(mark: str) -> str:
    return SPACES if mark == " " else re.escape(mark)


def identifier(name: str, quote: str = '"') -> str:
    return quote + name.replace(quote, quote * 2) + quote


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {quoted(pattern)})"
