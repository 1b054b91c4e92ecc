"""PostgreSQL's types for the columns that the files hold as text, and its own text for their values."""

from collections.abc import Iterator
from typing import Any
from zlib import crc32

from ...contracts.tables import Column, Table
from ...storage.tables.text_forms import read, scalar_text
from ..engine import quoted

TYPES = {"json": "jsonb", "map": "jsonb", "binary": "bytea"}


def native_type(column: Column) -> str | None:
    """An array has no arrays in it. Enums and structs are named by their definition, so that equal ones compare."""
    if column.logical in ("enum", "struct"):
        return f"{column.logical}_{crc32(column.full_type.encode()):08x}"
    if column.logical == "list":
        return "jsonb" if column.parts[0].logical == "list" else f"{native_type(column.parts[0])}[]"
    if column.kind == "text" and not column.logical:
        return "text"
    return None if column.type_name else TYPES.get(column.logical or "", column.full_type)


def create_types(table: Table) -> list[str]:
    is_declared = table.layout and table.layout.create
    needed = (column for column in table.columns if table.native_type(column) and not is_declared)
    return list(dict.fromkeys(sql for column in needed for sql in _create_types(column)))


def own_text(text: str | None, column: Column) -> str | None:
    """For a value as the files hold it."""
    return text and _written(read(text, column), column) if column.parts or column.logical == "binary" else text


def _create_types(column: Column) -> Iterator[str]:
    for part in column.parts if native_type(column) != "jsonb" else ():
        yield from _create_types(part)
    if column.logical == "enum":
        yield f"create type {native_type(column)} as enum ({', '.join(map(quoted, column.labels))})"
    if column.logical == "struct":
        fields = ", ".join(f"{part.sql_name} {native_type(part)}" for part in column.parts)
        yield f"create type {native_type(column)} as ({fields})"


def _written(value: Any, column: Column) -> str:
    def item(value: Any, part: Column, null: str) -> str:
        return null if value is None else '"' + _written(value, part).replace("\\", "\\\\").replace('"', '\\"') + '"'

    if column.logical == "struct":
        return f"({','.join(item(value[part.name], part, '') for part in column.parts)})"
    if column.logical == "list" and column.parts[0].logical != "list":
        return f"{{{','.join(item(each, column.parts[0], 'NULL') for each in value)}}}"
    if column.kind == "timestamptz":
        return f"{value}+00"
    return f"\\x{value.hex()}" if isinstance(value, bytes) else scalar_text(value)
