"""The contract suite's tables, written as Parquet, Delta or Iceberg for an engine to read in place."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ...contracts.storage import HIVE_NULL, StoredTable, TableFormat
from ...contracts.tables import Column, Table
from ...storage.tables.logs import iceberg_metadata_file, live_files
from .data import Row, write_parts

ADAPTED = Table(
    "adapted",
    (
        Column("small", "int32"),
        Column("ratio", "float64"),
        Column("year", "int32"),
        Column("city", "text", nullable=True),
    ),
)
ADAPTED_ROWS: list[Row] = [
    (1, 0.5, 2024, "New York"),
    (2, 0.25, 2024, None),
    (3, 1.5, 2025, "a/b"),
    (4, 2, 2025, "007"),
]


def store(table: Table, rows: Sequence[Row], format: TableFormat, folder: Path) -> StoredTable:
    """With a log, the folder also holds the file of an earlier version, in which every row was there twice."""
    if format == "parquet":
        files = write_parts(replace(table, name="part"), [rows[:5], rows[5:]], folder)
        return StoredTable(format, str(folder), tuple(map(str, files)))
    [plain] = write_parts(replace(table, name=folder.name), [rows], folder.parent)
    now = pq.ParquetFile(plain).read()
    before, metadata = pa.concat_tables([now, now]), None
    if format == "delta":
        from deltalake import write_deltalake

        for version in (before, now):
            write_deltalake(folder.as_uri(), version, mode="overwrite")
    else:
        from pyiceberg.catalog.memory import InMemoryCatalog

        catalog = InMemoryCatalog("contract", warehouse=str(folder))
        catalog.create_namespace("contract")
        written = catalog.create_table("contract.table", now.schema, location=str(folder))
        if rows:
            written.append(before)
            written.overwrite(now)
        metadata = str(iceberg_metadata_file(folder / "metadata"))
    return StoredTable(format, str(folder), tuple(str(file.path) for file in live_files(folder) or ()), metadata)


def store_adapted(folder: Path) -> StoredTable:
    """As a user's files may be: partitioned, with other names and narrower types."""
    files = []
    for small, ratio, year, city in ADAPTED_ROWS:
        files.append(folder / f"year={year}" / f"city={(city or HIVE_NULL).replace('/', '%2F')}" / "0.parquet")
        files[-1].parent.mkdir(parents=True)
        columns = {"Ratio": pa.array([ratio], pa.float32()), "small": pa.array([small], pa.int16())}
        pq.write_table(pa.table(columns), files[-1])
    differences = {"names": {"ratio": "Ratio"}, "casts": ("small", "ratio"), "partitions": ("year", "city")}
    return StoredTable("parquet", str(folder), tuple(map(str, files)), **differences)


def spoil(file: Path) -> None:
    """Overwrite its rows, but keep the footer, size and time by which a cache would know it."""
    status, footer = file.stat(), pq.read_metadata(file).serialized_size + 8
    with file.open("r+b") as content:
        content.write(b"PAR1" + b"\xff" * (status.st_size - footer - 4))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
