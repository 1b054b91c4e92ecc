"""How our checks read a table that has the user's types and collations, so that they stay exact."""

from collections.abc import Collection
from typing import Any

from ...contracts.tables import Column
from .draft import Draft

# By dialect and kind: a value in the standard type.
DOUBLE = {"float64": "cast({} as double precision)"}
PLAIN = {
    "clickhouse": {
        **dict.fromkeys(("int32", "int64"), "toInt64({})"),
        **dict.fromkeys(("timestamp", "timestamptz"), "toDateTime64({}, 6, 'UTC')"),
        **{"float64": "toFloat64({})", "text": "toString({})", "date": "toDate32({})"},
    },
    "duckdb": DOUBLE | {"timestamp": "cast({} as timestamp)"},
    "mysql": {"int32": "cast({} as signed)", "float64": "cast({} as double)"},
    "postgres": DOUBLE | {"text": "cast({} as text)"},
    "spark": DOUBLE,
    "trino": DOUBLE,
}
# By dialect and logical type: the text of a value that the engine holds in a type of its own.
AS_TEXT = {
    "clickhouse": {"": "toString({})", "nested": "toJSONString({})", "binary": "('0x' || lower(hex({})))"},
    "duckdb": {"": "cast({} as text)", "nested": "cast(to_json({}) as text)", "binary": "('0x' || lower(hex({})))"},
    "mysql": {"": "cast({} as char)", "binary": "concat('0x', lower(hex(cast({} as binary))))"},
    "postgres": {"": "cast({} as text)", "binary": "('0x' || encode({}, 'hex'))"},
    "sqlite": {"": "cast({} as text)", "binary": "case when {0} is not null then '0x' || lower(hex({0})) end"},
}
BYTEWISE = {
    "duckdb": '{} collate "C"',
    "mysql": "cast(cast({} as char) as binary)",
    "postgres": '{} collate "C"',
    "spark": "{} collate UTF8_BINARY",
    "sqlite": "{} collate binary",
}
USUALLY_BYTEWISE = ("duckdb", "spark", "sqlite")
PADS_WHEN_READ = ("spark", "trino")
SETTINGS = {"clickhouse": " settings cast_keep_nullable = 1, output_format_json_quote_denormals = 1"}


def exact_checks(draft: Draft, native: Collection[str], *, as_declared: bool) -> dict[str, Any]:
    """Fields of a `Layout`. `native` names the columns that are converted from the files' text."""
    dialect, columns = draft.dialect, [column for column in draft.table.columns if as_declared or column.name in native]

    def plain(column: Column) -> str:
        if column.name in native:
            forms = AS_TEXT.get(dialect, {"": "cast({} as varchar)"})
            return forms.get("nested" if column.parts else column.logical or "", forms[""]).format(column.sql_name)
        is_padded = dialect in PADS_WHEN_READ and draft.types.get(column.name, ("",))[0].lower().startswith("char")
        return ("rtrim({})" if is_padded else PLAIN.get(dialect, {}).get(column.kind, "{}")).format(column.sql_name)

    def is_collated(column: Column) -> bool:
        return column.kind == "text" and (dialect not in USUALLY_BYTEWISE or any(draft.types.get(column.name, ())[1:]))

    return {
        "plain": {column.name: plain(column) for column in columns},
        "bytewise": {c.name: BYTEWISE.get(dialect, "{}").format(plain(c)) for c in columns if is_collated(c)},
        "check_settings": SETTINGS.get(dialect, "") if columns else "",
    }
