"""DataFusion and ClickHouse as auditors: each table is a view over its files and those of the refreshes."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ...contracts.design import Design
from ...contracts.tables import Table, sql_name
from ...contracts.workload import Delete, Insert, Staged
from ..clickhouse import ClickHouse
from ..clickhouse.types import native_rows
from ..datafusion import DataFusion
from ..engine import Engine, EngineInfo, Session, Setup

if TYPE_CHECKING:
    import pyarrow as pa


class ViewAuditor(Engine, Session):
    platform: ClassVar[type[Engine]]
    settings: ClassVar[Mapping[str, str]] = {}
    disk_factor = 0.0

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.engine: Any = self.platform(
            replace(setup, object_store=None, design=Design(), settings={**self.settings, **setup.settings})
        )
        self.own: Any = self.engine.session()
        self.numbers = count()
        self.files: dict[str, str] = {}
        self.empty: dict[str, pa.Table] = {}
        self.inserted: dict[str, list[Path]] = defaultdict(list)  # on disk, since a refresh grows with the scale
        self.deleted: dict[str, dict[tuple[str, ...], pa.Table]] = defaultdict(dict)

    @abstractmethod
    def scan(self, folder: Path) -> str:
        """What to write after FROM to read the Parquet files of a folder, which is in the working folder."""

    @abstractmethod
    def define(self, name: str, select: str) -> None:
        """Create or replace a view."""

    def describe(self) -> EngineInfo:
        return self.engine.describe()

    def load(self, table: Table, files: Sequence[Path]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        self.files[table.name] = self._linked(files)
        self.empty[table.name] = pa.Table.from_batches([], pq.read_schema(files[0]))  # empty_table imports pandas
        self._redefine(table.name)

    def execute(self, sql: str) -> "pa.Table":
        return self.own.execute(sql)

    def stage(self, staged: Staged) -> None:
        self.define(staged.table.sql_name, f"select * from {self._linked([staged.file])}")

    def insert(self, change: Insert) -> None:
        self.inserted[change.table].append(self._written(self._rows_like(self.empty[change.table], change.select)))
        self._redefine(change.table)

    def delete(self, change: Delete) -> None:
        import pyarrow as pa

        inserted, deleted = self.inserted[change.table], self.deleted[change.table]
        keys = self._rows_like(self.empty[change.table].select(change.columns), change.select)
        inserted[:] = [self._without(file, keys) for file in inserted]
        deleted[change.columns] = pa.concat_tables([deleted.get(change.columns, keys[:0]), keys])
        self._redefine(change.table)

    def session(self) -> Session:
        return self

    def close(self) -> None:
        self.engine.close()

    def _rows_like(self, like: "pa.Table", select: str) -> "pa.Table":
        return self.execute(select).rename_columns(like.column_names).cast(like.schema)

    def _redefine(self, table: str) -> None:
        rows = f"select * from {self.files[table]}"
        for columns, keys in self.deleted[table].items():
            same = " and ".join(f"kept.{name} = gone.{name}" for name in map(sql_name, columns))
            gone = self.scan(self._written(keys).parent)
            rows = f"select kept.* from ({rows}) as kept left anti join {gone} as gone on {same}"
        if self.inserted[table]:
            rows += f" union all select * from {self._linked(self.inserted[table])}"
        self.define(sql_name(table), rows)

    def _without(self, file: Path, keys: "pa.Table") -> Path:
        """The same file, if it has none of the keys."""
        import polars as pl  # Arrow cannot join string views
        import pyarrow.parquet as pq

        with pq.ParquetFile(file) as rows:
            names, gone = keys.column_names, pl.DataFrame(keys)
            if pl.DataFrame(rows.read(names)).join(gone, names, "semi").is_empty():
                return file
            return self._written(pl.DataFrame(rows.read()).join(gone, names, "anti").to_arrow().cast(rows.schema_arrow))

    def _written(self, rows: "pa.Table") -> Path:
        import pyarrow.parquet as pq

        pq.write_table(rows, file := self._new_folder() / "0.parquet")
        return file

    def _linked(self, files: Sequence[Path]) -> str:
        """Links have plain names, which no engine takes for patterns."""
        folder = self._new_folder()
        for number, file in enumerate(files):
            (folder / f"{number}.parquet").symlink_to(file.absolute())
        return self.scan(folder)

    def _new_folder(self) -> Path:
        folder = self.setup.folder / f"benchgate_files_{next(self.numbers)}"
        folder.mkdir()
        return folder


class DataFusionAuditor(ViewAuditor):
    title, packages, dialect, platform = DataFusion.title, DataFusion.packages, DataFusion.dialect, DataFusion
    underlying, extra, options = DataFusion.underlying, DataFusion.extra, DataFusion.options
    settings = {"use_statistics_registry": "true"}
    memory_factor = 1.5  # its joins do not spill

    def scan(self, folder: Path) -> str:
        self.engine.context.register_parquet(folder.name, f"{folder.absolute().as_uri()}/")
        return folder.name

    def define(self, name: str, select: str) -> None:
        self.execute(f"create or replace view {name} as {select}")


class ClickHouseAuditor(ViewAuditor):
    title, packages, dialect, platform = ClickHouse.title, ClickHouse.packages, ClickHouse.dialect, ClickHouse
    underlying, extra, options = ClickHouse.underlying, ClickHouse.extra, ClickHouse.options
    spills, memory_overhead = ClickHouse.spills, ClickHouse.memory_overhead
    rendering = ClickHouse.rendering
    memory_factor = 1.5

    native_type = ClickHouse.native_type  # pyright: ignore[reportAssignmentType]

    def load(self, table: Table, files: Sequence[Path]) -> None:
        super().load(table, files)
        if table.layout and table.layout.native:
            self.files[table.name] = f"({native_rows(table, self.files[table.name])})"
            self._redefine(table.name)

    def scan(self, folder: Path) -> str:
        return f"file('{folder.name}/*.parquet', Parquet)"

    def define(self, name: str, select: str) -> None:
        self.own.client.command(f"create or replace view {name} as {select}")
