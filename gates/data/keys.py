"""Check the keys of tables whose rows are in any order. DuckDB groups them, so they need not fit in memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from ...contracts.tables import Table, sql_name
from ...platforms.duckdb import read_parquet
from ...storage.scratch_duckdb import scratch_duckdb


def broken_key(tables: Sequence[Table], files: Mapping[str, Sequence[Path]], scratch: Path) -> tuple[str, str] | None:
    """The first table with a repeated primary key, or a foreign key that matches no row, and what is wrong."""
    keys = {table.name: table.key for table in tables}
    with TemporaryDirectory(dir=scratch) as spill, scratch_duckdb(Path(spill)) as connection:
        for table in tables:
            rows = read_parquet(files[table.name])
            repeated = f"select {_listed(table.key)} from {rows} group by all having count(*) > 1"
            if table.key and (example := _example(connection, repeated, table.key)):
                return table.name, f"its primary key is not unique: more than one row has {example}"
            for key in table.foreign_keys:
                filled = " and ".join(f"{sql_name(name)} is not null" for name in key.columns)
                parents = f"select {_listed(keys[key.references])} from {read_parquet(files[key.references])}"
                orphans = f"select {_listed(key.columns)} from {rows} where {filled} except {parents}"
                if example := _example(connection, orphans, key.columns):
                    return table.name, f"a row has {example}, and no row of {key.references} has that key"
    return None


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(sql_name, names))


def _example(connection: duckdb.DuckDBPyConnection, rows: str, names: Sequence[str]) -> str | None:
    for row in connection.sql(f"select columns(*)::varchar from ({rows}) limit 1").fetchall():
        return ", ".join(f"{name} = {value[:60]!r}" for name, value in zip(names, row, strict=True))
    return None
