"""ClickHouse's types for a table's columns, and how it reads those that the files hold as text."""

from ...contracts.tables import Column, Table, sql_name
from ..engine import escaped
from ..table_sql import converted

TYPES = {
    "int32": "Int32",
    "int64": "Int64",
    "float64": "Float64",
    "bool": "Bool",
    "text": "String",
    "date": "Date32",
    "timestamp": "DateTime64(6, 'UTC')",  # it has no type without a zone
    "timestamptz": "DateTime64(6, 'UTC')",
}


def file_type(column: Column) -> str:
    name = TYPES.get(column.kind, column.sql_type)
    return f"Nullable({name})" if column.nullable else name


def native_type(column: Column) -> str | None:
    """An Array, a Tuple or a Map cannot be NULL. JSON is a String, as its JSON type has only objects, without nulls."""
    if column.parts:
        is_plain = all(leaf.logical in (None, "uuid", "enum", "time") for leaf in column.leaves)
        return _type(column) if is_plain and not column.has_nulls else None
    return _type(column) if column.logical in ("json", "uuid", "enum", "binary") else None


def from_text(text: str, column: Column) -> str:
    if column.logical == "binary":
        return f"unhex(substring({text}, 3))"
    if column.parts:
        text = f"JSONExtract(assumeNotNull({text}), {escaped(_type(column, text_keys=True))})"
    return f"cast({text} as {_type(column)})"


def native_rows(table: Table, rows: str) -> str:
    """The columns are qualified, since an alias would hide the column that it is computed from."""
    if not (table.layout and table.layout.native):
        return f"select * from {rows}"
    values = (f"{converted(table, c, f'files.{c.sql_name}', from_text)} as {c.sql_name}" for c in table.columns)
    return f"select {', '.join(values)} from {rows} as files"


def _type(column: Column, *, text_keys: bool = False) -> str:
    inner = [_type(part, text_keys=text_keys) for part in column.parts]
    if column.logical == "list":
        return f"Array({inner[0]})"
    if column.logical == "struct":
        return f"Tuple({', '.join(f'{sql_name(p.name)} {own}' for p, own in zip(column.parts, inner, strict=True))})"
    if column.logical == "map":
        return f"Map({'String' if text_keys else inner[0].removeprefix('Nullable(').removesuffix(')')}, {inner[1]})"
    labels = ", ".join(f"{escaped(label)} = {code}" for label, code in zip(column.labels, column.codes, strict=True))
    own = {"uuid": "UUID", "enum": f"Enum16({labels})"}.get(column.logical or "")
    own = "Float32" if column.full_type == "real" else own or TYPES.get(column.kind, column.sql_type)
    return f"Nullable({own})" if column.nullable else own
