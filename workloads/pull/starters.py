"""Queries to start from, for a source whose log gave none. They show that the folder works, and nothing more."""

from collections.abc import Mapping
from pathlib import Path

import duckdb
import pyarrow as pa

from ...contracts.tables import folded, sql_name
from ...platforms.duckdb import read_parquet
from ..data.casts import identifier
from ..settings import edited_settings
from .columns import Column
from .copying import Copied

LABEL = "-- A starter that benchgate made up. Nobody runs it: replace it with a query of yours."
MOST = 5


def write_starters(
    folder: Path, dialect: str, copies: Mapping[str, Copied], scratch: duckdb.DuckDBPyConnection
) -> list[str]:
    """A filter on each of the largest tables. Returns their ids."""

    def written(name: str) -> str:
        return sql_name(name, "`" if dialect == "mysql" else '"')

    largest, queries, parameters = sorted(copies, key=lambda name: -copies[name].rows), {}, {}
    for name in largest:
        if len(queries) < MOST and (column := _to_filter(copies[name], scratch)):
            table, own, number = ".".join(map(written, name.split("."))), written(folded(column.name)), len(queries) + 1
            queries[f"starter_{number}"] = f"select count(*) as n from {table} where {own} >= :least_{number}"
            parameters[f"least_{number}"] = f"select distinct {own} from {table}"
    queries = queries or {"starter_1": f"select count(*) as n from {'.'.join(map(written, largest[0].split('.')))}"}
    (folder / "queries").mkdir(exist_ok=True)
    for query, sql in queries.items():
        (folder / "queries" / f"{query}.sql").write_text(f"{LABEL}\n{sql};\n", encoding="utf-8")
    with edited_settings(folder) as settings:
        settings["parameters"] = parameters
    return list(queries)


def _to_filter(copied: Copied, scratch: duckdb.DuckDBPyConnection) -> Column | None:
    """The column of whole numbers that has the most values, short of one for each row if there is a choice."""
    columns = [column for column in copied.table.columns if pa.types.is_signed_integer(column.type)][:20]
    counts = ", ".join(f"count(distinct {identifier(column.name)})" for column in columns)
    first_rows = f"(from {read_parquet([copied.file])} limit 20000)"
    [(rows, *found)] = scratch.execute(f"select count(*), {counts} from {first_rows}").fetchall()
    ranked = [(10 <= count < rows, count, at) for at, count in enumerate(found) if count > 2]
    return columns[max(ranked)[2]] if ranked else None
