"""The small tables and the queries of the contract suite."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ...contracts.tables import Column, ForeignKey, Table
from ...contracts.workload import Query
from ...storage.tables.arrow import table_of

Row = tuple[Any, ...]

SAMPLES = Table(
    "samples",
    (
        Column("s_id", "int64"),
        Column("s_count", "int32", nullable=True),
        Column("s_price", "decimal", 15, 2, nullable=True),
        Column("s_day", "date", nullable=True),
        Column("s_note", "text", 20, nullable=True),
    ),
    ("s_id",),
)
SAMPLE_ROWS: list[Row] = [
    (1, 2_147_483_647, Decimal("9999999999999.99"), date(1900, 1, 2), ' it\'s \\N, "so" '),
    (2, 2_147_483_647, Decimal("0.07"), date(2100, 1, 1), ""),
    (3, -5, Decimal("-0.01"), date(1996, 2, 29), "CÔTE"),
    (2**53 + 1, None, None, None, None),
]
ITEMS = Table(
    "items",
    (Column("i_sample", "int64"), Column("i_line", "int32"), Column("i_price", "decimal", 7, 2, nullable=True)),
    ("i_sample", "i_line"),
    (ForeignKey(("i_sample",), "samples"),),
)
ITEM_ROWS: list[Row] = [(sample, line, Decimal(sample + line)) for sample in (1, 2) for line in (1, 2, 3)]
STOCK = replace(ITEMS, name="stock", foreign_keys=())
CHANGES = replace(STOCK, name="changes")
NUMBERS = Table("numbers", (Column("n", "int64"),), ("n",))
NUMBER_COUNT = 400_000


def query(sql: str, name: str = "The query") -> Query:
    return Query(name, (), (sql,))


ENDLESS = query("select sum((a.n * b.n) % 1009) as total from numbers a cross join numbers b", "Endless")
HUNGRY = query(
    "select max(x + y) as most from (select a.n as x, b.n as y, count(*) as copies "
    "from numbers a cross join numbers b group by a.n, b.n) as pairs where copies > 1",
    "Hungry",
)
SHORT = query("select count(*) as total from samples", "Short")
BROKEN = query("select no_such_column from samples", "Broken")


def write_parts(table: Table, parts: Sequence[Sequence[Row]], folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    files = [folder / f"{table.name}.{number}.parquet" for number in range(len(parts))]
    for file, rows in zip(files, parts, strict=True):
        pq.write_table(table_of(table.columns, rows), file)
    return files


def write_tables(folder: Path) -> dict[Table, list[Path]]:
    contents = {
        SAMPLES: [SAMPLE_ROWS[:2], SAMPLE_ROWS[2:]],
        ITEMS: [ITEM_ROWS],
        STOCK: [ITEM_ROWS[:3], ITEM_ROWS[3:]],
        NUMBERS: [[(n,) for n in range(NUMBER_COUNT)]],
    }
    return {table: write_parts(table, parts, folder) for table, parts in contents.items()}
