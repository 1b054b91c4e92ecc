"""Write rows that come in blocks as Parquet, while the next block is being fetched."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv, parquet

from .columns import BINARY, TEXT
from .source import Advance, Table

BLOCK_BYTES = 16_000_000  # each becomes a row group


def write_blocks(
    table: Table, blocks: Iterable[Any], as_arrow: Callable[[Any, pa.Schema], pa.Table], file: Path, advance: Advance
) -> None:
    schema = pa.schema((column.name, column.type) for column in table.columns)

    def write(block: Any) -> int:
        writer.write_table(rows := as_arrow(block, schema))
        return len(rows)

    with (
        file.open("wb") as opened,
        parquet.ParquetWriter(opened, schema, dictionary_pagesize_limit=2**16, store_decimal_as_integer=True) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        writing = thread.submit(int)
        for block in blocks:
            advance(writing.result())
            writing = thread.submit(write, block)
        advance(writing.result())


def from_csv(block: bytearray, schema: pa.Schema) -> pa.Table:
    """As COPY writes it: NULL is an empty field without quotes. Binary is in hex.

    The block starts with an empty line, or else a byte order mark in its first value would be dropped.
    """
    rows = csv.read_csv(
        pa.py_buffer(block),
        csv.ReadOptions(use_threads=False, block_size=len(block) + 1, skip_rows=1, column_names=schema.names),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types={field.name: TEXT if field.type == BINARY else field.type for field in schema},
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    columns = (_unhexed(rows[field.name]) if field.type == BINARY else rows[field.name] for field in schema)
    return pa.table(list(columns), schema)


def _unhexed(texts: pa.ChunkedArray) -> pa.Array:
    return pa.array([None if text is None else bytes.fromhex(text) for text in texts.to_pylist()], BINARY)
