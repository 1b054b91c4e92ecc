"""Polars as an auditor."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, product
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.storage import Address, ObjectStore
from ...contracts.tables import Table
from ...contracts.workload import Delete, Insert, Staged
from ...machine.memory import cores
from ...storage.object_store import opened
from ...storage.tables.arrow import polars_scan
from ..engine import COUNT, SIZE, Engine, EngineInfo, Session, Setup, size_in_bytes

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

# Deletions within this many first rows, or this share of a table, are applied once, to a copy, and not in every query.
ROWS_COPIED, SHARE_COPIED = 1_000_000, 0.1


class PolarsAuditor(Engine, Session):
    title = "Polars"
    underlying = "polars"
    packages = ("polars",)
    dialect = "postgres"
    options = {"threads": COUNT, "memory_limit": SIZE}
    spills = reads_object_store = True
    disk_factor = 0.0
    memory_factor = 0.7
    memory_overhead = 300_000_000

    def __init__(self, setup: Setup) -> None:
        if "threads" in setup.settings:
            os.environ["POLARS_MAX_THREADS"] = setup.settings["threads"]
        if "memory_limit" in setup.settings:
            os.environ["POLARS_OOC_MEMORY_BUDGET_MB"] = str(size_in_bytes(setup.settings["memory_limit"]) // 10**6)
        # It reads ahead by the machine's memory, outside its budget.
        os.environ["POLARS_ROW_GROUP_PREFETCH_SIZE"] = str(2 * int(setup.settings.get("threads", cores())))
        os.environ["POLARS_OOC_SPILL_DIR"] = str(setup.folder / "spill")
        import polars as pl

        super().__init__(setup)
        self.context = pl.SQLContext()
        self.numbers = count()
        self.scans: dict[str, pl.LazyFrame] = {}
        self.kept: dict[str, list[pl.LazyFrame]] = {}  # the rows of the files that no refresh has deleted
        self.copies: dict[str, Path] = {}
        self.inserted: dict[str, list[Path]] = defaultdict(list)
        self.deleted: dict[str, dict[tuple[str, ...], pl.DataFrame]] = defaultdict(dict)
        self.touched: dict[str, int] = defaultdict(int)  # no row after this many has been deleted from the files

    def describe(self) -> EngineInfo:
        import polars as pl

        return EngineInfo(pl.__version__, "", {}, "none")

    def load(self, table: Table, files: Sequence[Address]) -> None:
        import polars as pl

        store = self.setup.object_store
        # Polars lets a sum of integers wrap around.
        large = pl.selectors.by_index(_may_overflow(table, files, store))
        self.scans[table.name] = (
            polars_scan(files, store).cast({pl.Int32: pl.Int64}).with_columns(large.cast(pl.Int128))
        )
        self.kept[table.name] = [self.scans[table.name]]
        self._register(table.name)

    def execute(self, sql: str) -> "pa.Table":
        import polars as pl

        return self._select(sql).collect(engine="streaming").cast({pl.Int128: pl.Decimal(38, 0)}).to_arrow()

    def stage(self, staged: Staged) -> None:
        self.context.register(staged.table.name, polars_scan([staged.file]))

    def insert(self, change: Insert) -> None:
        rows = _like(self._select(change.select), self.scans[change.table])
        self.inserted[change.table].append(self._written(rows))
        self._register(change.table)

    def delete(self, change: Delete) -> None:
        import polars as pl

        name, columns, scan = change.table, change.columns, self.scans[change.table]
        keys = _like(self._select(change.select), scan.select(columns)).drop_nulls().collect(engine="streaming")

        def last_match(rows: pl.LazyFrame) -> int:
            matches = rows.select(columns).with_row_index("row", offset=1).join(keys.lazy(), on=columns, how="semi")
            return matches.select(pl.max("row")).collect(engine="streaming").item() or 0

        if (inserted := self.inserted[name]) and last_match(polars_scan(inserted)):
            self.inserted[name] = [self._written(polars_scan(inserted).join(keys.lazy(), on=columns, how="anti"))]
            for file in inserted:
                file.unlink()
        self.deleted[name][columns] = self.deleted[name].get(columns, keys.clear()).vstack(keys)
        self.touched[name] = max(self.touched[name], last_match(scan))
        if self.touched[name]:
            self.kept[name] = self._without_deleted(name)
        self._register(name)

    def _without_deleted(self, name: str) -> "list[pl.LazyFrame]":
        import polars as pl

        scan, touched = self.scans[name], self.touched[name]
        survivors = scan.head(touched)
        for columns, keys in self.deleted[name].items():
            survivors = survivors.join(keys.lazy(), on=columns, how="anti")
        if name in self.copies:
            self.copies.pop(name).unlink()
        if touched > max(ROWS_COPIED, SHARE_COPIED * scan.select(pl.len()).collect().item()):
            return [pl.concat([survivors, scan.slice(touched)])]
        self.copies[name] = self._written(survivors)
        return [scan.slice(touched), polars_scan([self.copies[name]])]

    def _select(self, sql: str) -> "pl.LazyFrame":
        return self.context.execute(sql, eager=False)

    def _written(self, rows: "pl.LazyFrame") -> Path:
        """On disk, since a refresh grows with the scale, and Polars does not spill the frames that it is given."""
        file = self.setup.folder / f"{next(self.numbers)}.parquet"
        with file.open("wb") as output:
            rows.sink_parquet(output, compression="uncompressed")
        return file

    def _register(self, name: str) -> None:
        import polars as pl

        inserted = [polars_scan(self.inserted[name])] if self.inserted[name] else []
        self.context.register(name, pl.concat([*self.kept[name], *inserted]))

    def session(self) -> Session:
        return self

    def close(self) -> None:
        self.scans.clear()


def _like(rows: "pl.LazyFrame", model: "pl.LazyFrame") -> "pl.LazyFrame":
    """With the model's column names and types, by position."""
    import polars as pl

    return rows.select(
        pl.nth(n).cast(kind).alias(name) for n, (name, kind) in enumerate(model.collect_schema().items())
    )


def _may_overflow(table: Table, files: Sequence[Address], store: ObjectStore | None) -> list[int]:
    """The positions of the 64-bit columns whose sum may not fit in 64 bits, by the files' statistics."""
    import pyarrow.parquet as pq

    bounds = {position: 0 for position, column in enumerate(table.columns) if column.kind == "int64"}
    for footer in (pq.read_metadata(opened(file, store)) for file in files):
        for group, position in product(map(footer.row_group, range(footer.num_row_groups)), bounds):
            if (known := group.column(position).statistics) and known.has_min_max:
                bounds[position] += group.num_rows * max(-known.min, known.max)
    return [position for position, bound in bounds.items() if bound >= 2**62]
