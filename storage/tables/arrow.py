"""A table's rows in Arrow. Adapters use this, so it imports its libraries only when it is called."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...contracts.storage import Address, ObjectStore
from ...contracts.tables import Column, Table
from ..object_store import arrow_dataset, is_remote

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa


def arrow_type(column: Column) -> "pa.DataType":
    import pyarrow as pa

    if column.kind == "decimal":
        return pa.decimal128(column.size, column.scale)
    if column.kind in ("timestamp", "timestamptz"):
        return pa.timestamp("us", "UTC" if column.kind == "timestamptz" else None)
    return pa.type_for_alias({"text": "string", "date": "date32"}.get(column.kind, column.kind))


def arrow_schema(table: Table) -> "pa.Schema":
    import pyarrow as pa

    return pa.schema([pa.field(column.name, arrow_type(column), column.nullable) for column in table.columns])


def table_of(columns: Sequence[Column], rows: Sequence[Sequence[Any]]) -> "pa.Table":
    import pyarrow as pa

    values = [pa.array([row[at] for row in rows], arrow_type(column)) for at, column in enumerate(columns)]
    return pa.table(values, [column.name for column in columns])


def rows_of(table: "pa.Table", width: int | None = None) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns[:width]), strict=True))


def batches(files: Sequence[Path], columns: list[str], rows: int) -> "Iterator[pa.RecordBatch]":
    """Of Parquet files. None is empty."""
    from pyarrow import parquet

    for file in files:
        with parquet.ParquetFile(file) as source:
            found = source.iter_batches(rows, columns=columns, use_threads=False)
            yield from (batch.select(columns) for batch in found if batch.num_rows)


def polars_scan(files: Sequence[Address], store: ObjectStore | None = None) -> "pl.LazyFrame":
    """For a check. Polars reads local Parquet files itself, and objects through pyarrow."""
    import polars as pl

    if store and is_remote(files[0]):  # pyarrow filters nothing, since it treats NULL differently
        return pl.scan_pyarrow_dataset(arrow_dataset(files, store), allow_pyarrow_filter=False)
    return pl.scan_parquet(list(map(str, files)), glob=False, hive_partitioning=False)
