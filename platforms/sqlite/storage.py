"""How SQLite holds a table, whether it is reached through Python's module or an ADBC driver."""

from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from math import isinf
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.design import Index, Step
from ...contracts.tables import Column, Table
from ...storage.tables.arrow import batches
from ..table_sql import Rows, converted_rows, create_index, inserts, own_key, script, secondary_indexes

if TYPE_CHECKING:
    import pyarrow as pa

FILE = "benchmark.sqlite"
BATCH_ROWS = 16_384
# A column declared DECIMAL would hold 17.00 as an integer, and then divide as one.
TYPES = {"int32": "integer", "int64": "integer", "bool": "integer", "decimal": "real", "float64": "real"}
ARROW_TYPES = {"integer": "int64", "real": "float64", "text": "string", "blob": "binary"}
PRAGMAS = {"cache_size": str(-256 * 1024), "mmap_size": str(2**40)}  # KiB, and bytes
STANDARD_SQL = {"case_sensitive_like": "on"}


def create_table(table: Table, name: str) -> str:
    def definition(column: Column) -> str:
        key = " primary key" if _is_keyed_by_rowid(table) and column.name in table.key else ""
        return f"{column.sql_name} {_type(table, column)}{key}{'' if column.nullable else ' not null'}"

    return f"create table {name} ({', '.join(map(definition, table.columns))})"


def _type(table: Table, column: Column) -> str:
    return table.native_type(column) or TYPES.get(column.kind, "text")


def indexes(table: Table) -> Iterator[Step]:
    keys = [Index(table.key)] if own_key(table) and not _is_keyed_by_rowid(table) else []
    for number, index in enumerate([*keys, *secondary_indexes(table)]):
        named = Index(index.columns, index.name or f"{table.name} index {number}")
        yield create_index(table.sql_name, named, unique=index in keys and table.key_stays_unique)


def analyze(table: Table) -> str:
    return f"analyze main.{table.sql_name}"


def _is_keyed_by_rowid(table: Table) -> bool:
    kinds = [column.kind for column in table.columns if column.name in table.key]
    return table.key_stays_unique and kinds in (["int32"], ["int64"])


def rows(table: Table, files: Sequence[Path]) -> "pa.RecordBatchReader":
    """With only integers, floats, text and binary."""
    import pyarrow as pa

    schema = pa.schema((column.name, ARROW_TYPES.get(_type(table, column), "string")) for column in table.columns)

    def held(batch: pa.RecordBatch) -> pa.RecordBatch:
        return pa.record_batch([_held(batch[field.name], field.type).cast(field.type) for field in schema], schema)

    return pa.RecordBatchReader.from_batches(schema, map(held, batches(files, table.column_names, BATCH_ROWS)))


def _held(values: "pa.Array", wanted: "pa.DataType") -> "pa.Array":
    import pyarrow as pa
    from pyarrow.compute import call_function

    kind = values.type
    if wanted == pa.binary():
        return pa.array([text and bytes.fromhex(text[2:]) for text in values.to_pylist()], wanted)
    if pa.types.is_decimal(kind):  # one division gives the float nearest to the decimal, as a literal is read
        unscaled = values.cast(pa.decimal128(38, kind.scale)).view(pa.decimal128(38, 0)).cast(pa.int64())
        return call_function("divide", [unscaled.cast(pa.float64()), pa.scalar(float(10**kind.scale))])
    if pa.types.is_timestamp(kind):
        return pa.array(map(as_held, values.cast(pa.timestamp("us")).to_pylist()), pa.string())
    return values


def as_held(value: object) -> object:
    """A date or a timestamp as text: in UTC, and with a fraction of a second only if it has one."""
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC).replace(tzinfo=None)
    return str(value) if isinstance(value, date) else value


def table_script(table: Table, rows: Rows) -> list[str]:
    def written(value: object) -> object:
        """SQLite has no word for infinity, but reads a number that is too large as one."""
        is_infinite = isinstance(value, float) and isinf(value)
        return Decimal("1e309").copy_sign(Decimal(str(value))) if is_infinite else as_held(value)

    rows = converted_rows(table, rows, "sqlite", lambda text, c: f"x'{text[3:]}" if c.logical == "binary" else text)
    filling = inserts(table.sql_name, [list(map(written, row)) for row in rows], "sqlite")
    pragmas = [] if table.layout and table.layout.is_source else [f"pragma {n} = {v}" for n, v in STANDARD_SQL.items()]
    return [*pragmas, *script(table, create_table(table, table.sql_name), filling, indexes(table)), analyze(table)]
