"""ClickHouse on tables that stay in their files: each is a view over a table function."""

import os
import re
from pathlib import Path

from ...contracts.storage import ObjectStore, StoredTable
from ...contracts.tables import Table, sql_name
from ...storage.object_store import is_remote, key
from ..engine import escaped
from ..table_sql import select_list
from .types import file_type, from_text

LOG_READERS = {"delta": "deltaLake", "iceberg": "iceberg"}


def create_view(table: Table, stored: StoredTable, store: ObjectStore | None) -> str:
    store = store if is_remote(stored.location) else None
    rows = _parquet(table, stored, store) if stored.format == "parquet" else _by_its_log(stored, store)
    return (
        f"create view {table.sql_name} as select {select_list(table, stored, file_type, convert=from_text)} from {rows}"
    )


def s3_arguments(uri: str, store: ObjectStore) -> str:
    return ", ".join(map(escaped, (f"{store.endpoint}/{key(uri)}", *store.secrets)))


def _parquet(table: Table, stored: StoredTable, store: ObjectStore | None) -> str:
    """The columns are declared, or every query would infer them again, and take them all to be nullable."""
    types = {stored.name_of(c): file_type(c) for c in table.columns} | dict.fromkeys(stored.partitions, "String")
    columns = ", ".join(f"{sql_name(name)} {kind}" for name, kind in types.items())
    if store:
        names = ",".join(file.rpartition("/")[2] for file in stored.files)  # a wildcard would list them in each query
        pattern = f"{stored.location}/{{{names}}}" if stored.files[1:] else stored.files[0]
        return f"s3({s3_arguments(pattern, store)}, 'Parquet', {escaped(columns)})"
    folder = re.sub(r"[*{}]", "?", stored.location)  # a pattern has no escapes, but ? matches any character
    pattern = f"{folder}/{'*/' * len(stored.partitions)}*.parquet"
    rows = f"file({escaped(pattern)}, Parquet, {escaped(columns)})"
    decoded = ", ".join(f"decodeURLComponent({name}) as {name}" for name in map(sql_name, stored.partitions))
    return f"(select * replace ({decoded}) from {rows})" if decoded else rows


def _by_its_log(stored: StoredTable, store: ObjectStore | None) -> str:
    """chdb opens a local one only if it lies under the process's working folder, and has no setting for that."""
    if store:
        return f"{LOG_READERS[stored.format]}({s3_arguments(f'{stored.location}/', store)})"
    folder = Path(stored.location).resolve()
    os.chdir(os.path.commonpath([Path.cwd(), folder]))
    return f"{LOG_READERS[stored.format]}Local({escaped(str(folder))})"
