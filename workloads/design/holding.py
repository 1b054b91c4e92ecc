"""Which columns an engine holds in types of its own, and which it cannot hold at all."""

from collections.abc import Sequence
from pathlib import Path

from ...contracts.tables import Column, Table
from ...platforms.engine import Engine

SAME_AS_TEXT = (None, "json", "uuid", "time", "enum")  # as near as an engine without such types can say


def is_source_engine(engine: type[Engine], dialect: str) -> bool:
    """An adapter without `underlying` may only borrow the dialect."""
    return bool(engine.underlying) and engine.reads_as_written(dialect)


def has_own_types(engine: type[Engine]) -> bool:
    return bool(engine.native_type(Column("", "text", logical="json")))


def native_types(engine: type[Engine], table: Table, *, is_declared: bool) -> dict[str, str]:
    """With its own CREATE TABLE, the engine also converts the text of a type that only it has."""
    own = {column: engine.native_type(column) for column in table.columns if column.logical}
    return {c.name: kind or c.sql_type for c, kind in own.items() if kind or (is_declared and has_own_types(engine))}


def unheld_columns(engine: type[Engine], dialect: str, table: Table, files: Sequence[Path] = ()) -> dict[str, str]:
    """Each with what the engine cannot hold. On the source engine, text in place of a type would change the meaning."""
    found = {}
    for column in table.columns:
        lacks_type = column.logical == "extension" or not (has_own_types(engine) or column.logical in SAME_AS_TEXT)
        if lacks_type and is_source_engine(engine, dialect):
            found[column.name] = f"the type {column.full_type}" + " without an extension" * has_own_types(engine)
        elif limit := next((each for each in engine.limits if each.excludes(column, files)), None):
            found[column.name] = limit.what
    return found
