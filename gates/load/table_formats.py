"""Write a table in the Delta or Iceberg format, with each library's own defaults, and say what an engine must read."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from ...contracts.storage import Address, ObjectStore, StoredTable, TableFormat
from ...contracts.tables import Table
from ...storage.object_store import opened
from ...storage.tables.arrow import arrow_schema
from ...storage.tables.logs import iceberg_metadata_file, live_files

if TYPE_CHECKING:
    from pyiceberg.table import Table as IcebergTable


def write_table(format: TableFormat, table: Table, files: Sequence[Address], folder: Path) -> None:
    """Stream the rows of Parquet files into a new table."""
    rows = rows_of(table, files)
    folder.mkdir(parents=True, exist_ok=True)
    if format == "delta":
        from deltalake import write_deltalake

        write_deltalake(folder.as_uri(), rows)
    else:
        new_iceberg_table(table, folder).append(rows)


def rows_of(table: Table, files: Sequence[Address], store: ObjectStore | None = None) -> pa.RecordBatchReader:
    schema = arrow_schema(table)
    parts = (pq.ParquetFile(opened(file, store), pre_buffer=False, buffer_size=2**20) for file in files)
    return pa.RecordBatchReader.from_batches(schema, (b.cast(schema) for part in parts for b in part.iter_batches()))


def copy_table(table: Table, stored: StoredTable, folder: Path) -> StoredTable:
    """An Iceberg log holds absolute paths, so its copy gets a new log."""
    if stored.format == "iceberg":
        (folder / "data").mkdir(parents=True)
        copies = [str(shutil.copy(file, folder / "data")) for file in stored.files]
        new_iceberg_table(table, folder).add_files(copies)
    else:
        shutil.copytree(stored.location, folder)
    return table_in(stored.format, folder)


def table_in(format: TableFormat, folder: Path) -> StoredTable:
    """The table as it is now, by its log if it has one."""
    live = live_files(folder)
    files = sorted(folder.glob("*.parquet")) if live is None else [file.path for file in live]
    metadata = str(iceberg_metadata_file(folder / "metadata")) if format == "iceberg" else None
    return StoredTable(format, str(folder), tuple(map(str, files)), metadata)


def new_iceberg_table(table: Table, folder: Address, properties: Mapping[str, str] | None = None) -> "IcebergTable":
    """Engines open it by its metadata file, so its catalog need not outlast the write."""
    from pyiceberg.catalog.memory import InMemoryCatalog

    catalog = InMemoryCatalog("benchgate", warehouse=str(folder), **(properties or {}))
    catalog.create_namespace("benchgate")
    return catalog.create_table("benchgate.table", arrow_schema(table), location=str(folder))
