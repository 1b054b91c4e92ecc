"""Send Parquet files to MySQL. A row is written once, as text that both LOAD DATA and INSERT can read."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Any

from ...contracts.tables import Column, Table
from ...storage.tables.arrow import batches
from ..engine import one_ahead
from .connection import literal

if TYPE_CHECKING:
    import pyarrow as pa
    from pymysql.cursors import Cursor

BLOCK_ROWS = 65_536
INSERT_BYTES = 2**20  # a server's max_allowed_packet is 16 MB or more by default
LOAD_DATA = (
    "load data local infile {file} into table {table} character set utf8mb4 "
    "fields terminated by ',' optionally enclosed by ''''"
)


def from_text(text: str, column: Column) -> str:
    return f"unhex(substr({text}, 3))" if column.logical == "binary" else text


def load_data(cursor: "Cursor", table: Table, files: Sequence[Path], scratch: Path) -> None:
    binary = {c: f"@field{n}" for n, c in enumerate(table.columns) if c.logical == "binary" and table.native_type(c)}
    fields = ", ".join(binary.get(column, column.sql_name) for column in table.columns)
    decoded = ", ".join(f"{column.sql_name} = {from_text(field, column)}" for column, field in binary.items())
    ending = f" ({fields}) set {decoded}" if binary else ""
    for rows in one_ahead(_blocks(table, files)):
        with NamedTemporaryFile(dir=scratch) as block:
            block.write(_joined(rows, "\n") + b"\n")
            block.flush()
            cursor.execute(LOAD_DATA.format(file=literal(block.name), table=table.sql_name) + ending)
        if cursor.warning_count:  # LOCAL turns every error into a warning, and skips or changes the row
            cursor.execute("show warnings limit 1")
            raise ValueError(f"{table.name} could not be loaded as it is: {cursor.fetchall()[0][2]}")


def insert_rows(cursor: "Cursor", table: Table, files: Sequence[Path]) -> None:
    """For a user's server. LOAD DATA LOCAL is often off there, and would let the server ask for any of our files."""
    for rows in one_ahead(_blocks(table, files, for_insert=True)):
        step = max(1, INSERT_BYTES * len(rows) // rows.nbytes)
        for start in range(0, len(rows), step):
            cursor.execute(f"insert into {table.sql_name} values ({_joined(rows.slice(start, step), '),(').decode()})")


def longest_text(files: Sequence[Path], column: Column) -> int:
    import pyarrow as pa

    pc = _compute()
    texts = (batch.column(0).cast(pa.large_string()) for batch in batches(files, [column.name], BLOCK_ROWS))
    return max((pc.max(pc.utf8_length(each)).as_py() or 0 for each in texts), default=0)


def _compute() -> Any:
    """pyarrow makes its functions at import, so a type checker sees none of them."""
    return import_module("pyarrow.compute")


def _blocks(table: Table, files: Sequence[Path], *, for_insert: bool = False) -> "Iterator[pa.Array]":
    """One text for each row, such as: 7,'it\\'s',NULL"""
    import pyarrow as pa

    pc = _compute()
    nothing, comma, quote = (pa.scalar(text, pa.large_string()) for text in ("", ",", "'"))

    def written(column: Column, values: pa.Array) -> pa.Array:
        by_way_of = {"bool": pa.int8(), "timestamptz": pa.timestamp("us")}.get(column.kind, values.type)
        texts = values.cast(by_way_of).cast(pa.large_string())
        for special in "\\'" if column.kind == "text" else "":
            texts = pc.replace_substring(texts, special, f"\\{special}")
        if for_insert and column.logical == "binary" and table.native_type(column):
            return pc.replace_substring_regex(texts, "^0x(.*)", r"x'\1'")
        return texts if column.kind in ("int32", "int64") else pc.binary_join_element_wise(quote, texts, quote, nothing)

    for batch in batches(files, table.column_names, BLOCK_ROWS):
        fields = map(written, table.columns, batch.columns)
        yield pc.binary_join_element_wise(*fields, comma, null_handling="replace", null_replacement="NULL")


def _joined(rows: "pa.Array", between: str) -> bytes:
    import pyarrow as pa

    pc = _compute()
    whole = pa.LargeListArray.from_arrays([0, len(rows)], rows)
    return pc.binary_join(whole, pa.scalar(between, pa.large_string()))[0].as_buffer().to_pybytes()
