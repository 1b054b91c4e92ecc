"""Write a table as Parquet in the order and the partitions of its design, for an engine that reads it in place."""

from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from ...contracts.design import Built
from ...contracts.evidence import InPlace, VerifiedData
from ...contracts.storage import StoredTable
from ...contracts.tables import Table, sql_name
from ...platforms.duckdb import read_parquet
from ...storage.scratch_duckdb import scratch_duckdb
from ...storage.tables.arrow import arrow_schema
from .in_place import digests_under, layout

ROW_GROUP_ROWS = 122_880
MOST_PARTITIONS = 1000
PLAIN_TEXT = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,60}"  # every engine reads it back from a folder's name
DESIGNED = "its design sorts or partitions it"


def with_design(in_place: InPlace, tables: Sequence[Table], data: VerifiedData, folder: Path) -> InPlace:
    """With a copy in `folder` of each table that has an order or partitions. Writing it is part of the load."""
    designed = [t for t in tables if t.layout and (t.layout.sort or t.layout.partition) and data.tables[t.name].rows]
    if not designed:
        return in_place
    stored, digests, built = dict(in_place.tables), dict(in_place.digests), []
    folder.mkdir(parents=True)
    with scratch_duckdb(folder) as connection:
        for number, table in enumerate(designed):
            start, place = perf_counter(), folder / str(number)
            rows = read_parquet(data.tables[table.name].files)
            stored[table.name], statement = _write(connection, table, rows, place)
            built.append(Built(statement, perf_counter() - start))
            digests[place] = digests_under(place)
    converted = in_place.storage.converted | dict.fromkeys((table.name for table in designed), DESIGNED)
    whose = {"converted": converted, "own_files": [name for name in stored if name not in converted]}
    storage = layout("parquet", stored.values()).model_copy(update=whose)
    return InPlace(tables=stored, digests=digests, storage=storage, built=built)


def _write(connection: duckdb.DuckDBPyConnection, table: Table, rows: str, place: Path) -> tuple[StoredTable, str]:
    """Where its values cannot name folders, a partition's column comes first in the order instead."""
    assert table.layout
    wanted = table.layout.partition
    folders = wanted if wanted and _can_name_folders(connection, table, rows) else ()
    order = f"order by {', '.join(map(sql_name, (*wanted, *table.layout.sort)))}"
    schema, batches = arrow_schema(table), connection.sql(f"from {rows} {order}").to_arrow_reader(ROW_GROUP_ROWS)
    ds.write_dataset(
        pa.RecordBatchReader.from_batches(schema, (batch.cast(schema) for batch in batches)),
        place,
        format="parquet",
        partitioning=list(folders) or None,
        partitioning_flavor="hive" if folders else None,
        use_threads=False,  # which keeps the order
        min_rows_per_group=ROW_GROUP_ROWS,
        max_rows_per_group=ROW_GROUP_ROWS,
    )
    files = tuple(map(str, sorted(place.rglob("*.parquet"))))
    options = f", partition_by ({', '.join(folders)})" if folders else ""
    statement = f"copy (select * from {table.sql_name} {order}) to ... (format parquet{options})"
    return StoredTable("parquet", str(place), files, partitions=folders), statement


def _can_name_folders(connection: duckdb.DuckDBPyConnection, table: Table, rows: str) -> bool:
    columns = [column for column in table.columns if table.layout and column.name in table.layout.partition]
    is_plain = all(c.kind in ("int32", "int64", "date", "text") and c.name == c.sql_name for c in columns)
    if not is_plain or len(columns) == len(table.columns):
        return False
    values = f"select distinct {', '.join(column.name for column in columns)} from {rows}"
    texts = (column.name for column in columns if column.kind == "text")
    is_odd = " or ".join(f"not regexp_full_match({name}, '{PLAIN_TEXT}') or {name} ilike 'null'" for name in texts)
    counts = f"select count(*), count(*) filter ({is_odd or 'false'}) from ({values})"
    [(partitions, odd)] = connection.sql(counts).fetchall()
    return partitions <= MOST_PARTITIONS and not odd
