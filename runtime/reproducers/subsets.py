"""Some of a benchmark's tables, columns and rows: the data of one attempt to reproduce a failure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...contracts.evidence import VerifiedData
from ...contracts.tables import Table
from ...gates.shrinking.parts import Part, Subset
from ...storage.object_store import arrow_dataset

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.dataset as ds


@dataclass(frozen=True)
class Source:
    tables: Sequence[Table]
    data: VerifiedData
    sql: str
    names_its_columns: bool  # false if the query may use columns that it does not name

    def starting_points(self) -> Iterator[tuple[Table, ...]]:
        """From the least: the tables and columns that the SQL names, all their columns, and the whole schema."""
        named = [replace(table, key=(), foreign_keys=()) for table in self.tables if self._names(table.name)]
        narrow = [
            replace(table, columns=tuple(c for c in table.columns if self._names(c.name)) or table.columns[:1])
            for table in named
        ]
        yield from dict.fromkeys(tuple(each) for each in (narrow * self.names_its_columns, named, self.tables) if each)

    def empty(self, tables: Sequence[Table]) -> Subset:
        schemas = {table: self._rows(table).schema for table in tables}
        return {t.name: Part(t, schema.empty_table().select(t.column_names)) for t, schema in schemas.items()}

    def whole(self, tables: Sequence[Table]) -> Subset:
        return {table.name: Part(table, self._rows(table).to_table(table.column_names)) for table in tables}

    def _rows(self, table: Table) -> "ds.Dataset":
        return arrow_dataset(self.data.tables[table.name].files, self.data.store)

    def referenced(self, subset: Subset, name: str) -> Part | None:
        """The table's rows that the foreign keys of the other tables point to. None if no such key is left."""
        import polars as pl

        part, keys = subset[name], next(table.key for table in self.tables if table.name == name)
        pointers = [
            pl.DataFrame(subset[table.name].rows.select(foreign.columns).rename_columns(keys))
            for table in self.tables
            for foreign in table.foreign_keys
            if foreign.references == name != table.name and table.name in subset
            if set(foreign.columns) <= set(subset[table.name].table.column_names)
        ]
        if not pointers or not set(keys) <= set(part.table.column_names):
            return None
        own = pl.DataFrame(part.rows.select(keys))
        wanted = pl.concat(each.cast(own.schema, strict=False) for each in pointers)
        kept = own.with_row_index("#").join(wanted, list(keys), "semi")["#"].sort()
        return part.with_rows(_at(part.rows, kept.to_list()))

    @cached_property
    def _folded_sql(self) -> str:
        return self.sql.lower().replace('""', '"')

    def _names(self, name: str) -> bool:
        return re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", self._folded_sql) is not None


def _at(rows: "pa.Table", positions: Sequence[int]) -> "pa.Table":
    """Through Polars, since Arrow cannot take from string views."""
    import polars as pl

    return pl.DataFrame(rows)[list(positions)].to_arrow().cast(rows.schema) if positions else rows.slice(0, 0)
