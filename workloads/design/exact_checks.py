"""How our checks read a table that has the user's types and collations, so that they stay exact."""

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
BYTEWISE = {
    "duckdb": '{} collate "C"',
    "mysql": "cast(cast({} as char) as binary)",
    "postgres": '{} collate "C"',
    "spark": "{} collate UTF8_BINARY",
    "sqlite": "{} collate binary",
}
USUALLY_BYTEWISE = ("duckdb", "spark", "sqlite")
PADS_WHEN_READ = ("spark", "trino")
SETTINGS = {"clickhouse": " settings cast_keep_nullable = 1"}


def exact_checks(draft: Draft) -> dict[str, Any]:
    """Fields of a `Layout`."""
    dialect, columns = draft.dialect, draft.table.columns

    def plain(column: Column) -> str:
        is_padded = dialect in PADS_WHEN_READ and draft.types.get(column.name, ("",))[0].lower().startswith("char")
        return ("rtrim({})" if is_padded else PLAIN.get(dialect, {}).get(column.kind, "{}")).format(column.sql_name)

    def is_collated(column: Column) -> bool:
        return column.kind == "text" and (dialect not in USUALLY_BYTEWISE or any(draft.types.get(column.name, ())[1:]))

    return {
        "plain": {column.name: plain(column) for column in columns},
        "bytewise": {c.name: BYTEWISE.get(dialect, "{}").format(plain(c)) for c in columns if is_collated(c)},
        "check_settings": SETTINGS.get(dialect, ""),
    }
