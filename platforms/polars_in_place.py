"""Polars on tables that stay in their files."""

from typing import TYPE_CHECKING, Any

from ..contracts.storage import Address, ObjectStore, StoredTable
from ..contracts.tables import Column, Table, sql_name
from ..storage.object_store import as_uri, iceberg_properties, is_remote, storage_options

if TYPE_CHECKING:
    import polars as pl


def access(address: Address, store: ObjectStore | None) -> dict[str, Any]:
    """The arguments with which Polars reaches an object, and looks for no other credentials."""
    if store and is_remote(address):
        return {"storage_options": storage_options(store), "credential_provider": None}
    return {}


def scan_table(table: Table, stored: StoredTable, store: ObjectStore | None) -> "pl.LazyFrame":
    """Integers are widened, because Polars lets a sum of 32-bit ones wrap around without an error."""
    import polars as pl

    if stored.format == "delta":
        rows = pl.scan_delta(as_uri(stored.location), **access(stored.location, store))
    elif stored.format == "iceberg":
        properties = store and iceberg_properties(store) | storage_options(store)
        rows = pl.scan_iceberg(str(stored.metadata), storage_options=properties)
    else:
        in_paths = {stored.name_of(c): _type(c) for c in table.columns if stored.name_of(c) in stored.partitions}
        hive = {"hive_partitioning": bool(in_paths), "hive_schema": in_paths or None}
        rows = pl.scan_parquet(list(stored.files), glob=False, **hive, **access(stored.location, store))
    if not stored.is_plain:
        rows = rows.select(pl.col(stored.name_of(column)).alias(column.name) for column in table.columns)
    return rows.cast({c.name: _type(c) for c in table.columns if c.kind == "int32" or c.name in stored.casts})


def append(stored: StoredTable, rows: "pl.DataFrame", store: ObjectStore | None) -> None:
    rows.write_delta(as_uri(stored.location), mode="append", **access(stored.location, store))


def remove(stored: StoredTable, keys: "pl.DataFrame", store: ObjectStore | None) -> None:
    same = " and ".join(f"kept.{name} = gone.{name}" for name in map(sql_name, keys.columns))
    options = {"predicate": same, "source_alias": "gone", "target_alias": "kept"}
    uri, reach = as_uri(stored.location), access(stored.location, store)
    merge = keys.unique().write_delta(uri, mode="merge", delta_merge_options=options, **reach)
    merge.when_matched_delete().execute()


def _type(column: Column) -> "pl.DataType":
    import polars as pl

    if column.kind == "decimal":
        return pl.Decimal(column.size, column.scale)
    if column.kind in ("timestamp", "timestamptz"):
        return pl.Datetime("us", "UTC" if column.kind == "timestamptz" else None)
    return {"text": pl.String, "date": pl.Date, "float64": pl.Float64, "bool": pl.Boolean}.get(column.kind, pl.Int64)()
