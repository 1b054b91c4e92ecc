"""SQLite, embedded, through Python's own module, on a database file."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager, closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ...contracts.errors import PlatformError, invalid
from ...contracts.tables import Column, Table
from ...contracts.workload import Query, Staged
from ..engine import SIZE, Engine, EngineInfo, Session, Setup, arrow_table, in_transaction, quoted, size_in_bytes
from ..limits import Limit
from ..profile import EngineProfile
from ..table_sql import Rows
from . import plans, storage

if TYPE_CHECKING:
    import pyarrow as pa

ACCURATE_SUMS_SINCE = (3, 43)
REPORTED = ("mmap_size", "page_size", "journal_mode", "synchronous", "temp_store", "automatic_index")


class SQLiteSession(Session):
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def execute(self, sql: str) -> "pa.Table":
        import pyarrow as pa

        cursor = self.connection.execute(sql)
        return arrow_table(cursor.fetchall(), cursor.description, lambda values, _: pa.array(values))

    def explain(self, query: Query) -> str:
        return plans.explain(self.execute, query)

    def profile(self, query: Query) -> EngineProfile:
        return plans.profile(self.execute, query)

    def fill(self, name: str, table: Table, files: Sequence[Path]) -> None:
        insert = f"insert into {name} values ({', '.join('?' * len(table.columns))})"
        for batch in storage.rows(table, files):
            self.connection.executemany(insert, zip(*(column.to_pylist() for column in batch.columns), strict=True))

    def stage(self, staged: Staged) -> None:
        name = f"temp.{staged.table.sql_name}"
        self.execute(f"drop table if exists {name}")
        self.execute(storage.create_table(staged.table, name))
        self.fill(name, staged.table, [staged.file])
        self.execute(f"analyze {name}")

    def transaction(self) -> AbstractContextManager[None]:
        return in_transaction(self.connection.execute, "begin immediate")

    def cancel(self) -> None:
        self.connection.interrupt()


class SQLite(Engine):
    title = "SQLite"
    underlying = "sqlite"
    dialect = "sqlite"
    rendering = "sqlite" if sqlite3.sqlite_version_info >= ACCURATE_SUMS_SINCE else "sqlite with split sums"
    packages = ()
    options = {"cache_size": SIZE}
    any_setting = True
    physical_design = "Tables in one database file, which is mapped into memory."
    designs = "indexes"
    dialect_rules = (
        "Arithmetic on literal decimals, dates and intervals is done beforehand, exactly. A cast to a decimal rounds.",
        "Dates are compared, cut and counted as text, or with SQLite's date functions. LIKE is case-sensitive.",
        "ROLLUP becomes a UNION ALL of its levels. Variances and deviations are computed from averages.",
        "A cross join is written with a comma, so that SQLite may choose the order of the joins.",
        "Before SQLite 3.43, whose sums of floats drift, SUM adds the whole parts and the fractions apart.",
    )
    deviations = (
        "SQLite has no decimals, so they are held and computed as 64-bit floats.",
        "SQLite has no dates, so they are held as text.",
    )
    lacks_types = ("decimal", "date", "timestamp", "timestamptz", "bool")
    limits = (
        Limit("a decimal of more than 15 digits", digits=15),
        Limit("NaN", nan=True),
        Limit("the character NUL in text", text="\0"),
    )
    atomic_refresh = True
    reusable = True
    writes_only_spill = True
    disk_factor = 6.0
    memory_factor = 1.0

    @classmethod
    def installed_build(cls) -> object:
        return sqlite3.sqlite_version

    @classmethod
    def check_installed(cls, url: str | None = None) -> None:
        with closing(sqlite3.connect(":memory:")) as connection:
            if ("ENABLE_MATH_FUNCTIONS",) not in connection.execute("pragma compile_options"):
                raise PlatformError(
                    "PLATFORM_NOT_INSTALLED",
                    f"This Python's SQLite {sqlite3.sqlite_version} has no mathematical functions.",
                    "It is older than 3.35, or was built without them.",
                    "Use the one in the package adbc-driver-sqlite: "
                    "benchgate platform add lite --from adbc --driver adbc_driver_sqlite --dialect sqlite",
                )

    @classmethod
    def native_type(cls, column: Column) -> str | None:
        """Its JSON functions work on text."""
        return "blob" if column.logical == "binary" else "text" if column.parts or column.logical == "json" else None

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        return storage.table_script(table, rows)

    def __init__(self, setup: Setup) -> None:
        os.environ.setdefault("SQLITE_TMPDIR", str(setup.folder))
        for module in ("pyarrow.compute", "pyarrow.parquet"):
            import_module(module)  # here, so that no query or refresh pays for it
        super().__init__(setup)
        semantics = {} if setup.design.is_source else storage.STANDARD_SQL
        self.pragmas = {**semantics, **storage.PRAGMAS, **setup.native_settings}
        if size := setup.settings.get("cache_size"):
            self.pragmas["cache_size"] = str(-size_in_bytes(size) // 1024)
        self.sessions: list[SQLiteSession] = []
        self.loader = self.session()
        known = {name for (name,) in self.loader.connection.execute("pragma pragma_list")}
        if unknown := [name for name in setup.native_settings if name.lower() not in known]:  # SQLite ignores them
            raise invalid("settings", f"SQLite has no pragma {unknown[0]}.", "Name one that PRAGMA pragma_list gives.")

    def describe(self) -> EngineInfo:
        read = self.loader.connection.execute
        settings = {name: str(read(f"pragma {name}").fetchone()[0]) for name in ("cache_size", *REPORTED)}
        size = int(settings["cache_size"])
        settings["cache_size"] = f"{(-1024 if size < 0 else int(settings['page_size'])) * size / 2**20:g}MB"
        version, build = read("select sqlite_version(), sqlite_source_id()").fetchone()
        return EngineInfo(version, build.split()[-1][:12], settings, "serializable")

    def load(self, table: Table, files: Sequence[Path]) -> None:
        with self.loader.transaction():
            self.builder.create(self.loader.execute, table, storage.create_table(table, table.sql_name))
            self.loader.fill(table.sql_name, table, files)
            self.builder.build(self.loader.execute, table, storage.indexes(table))
            self.builder.analyze(self.loader.execute, storage.analyze(table))

    def session(self) -> SQLiteSession:
        file = self.setup.folder / storage.FILE
        connection = sqlite3.connect(file, isolation_level=None, check_same_thread=False, cached_statements=0)
        for name, value in self.pragmas.items():
            connection.execute(f"pragma {name} = {quoted(value)}")
        self.sessions.append(SQLiteSession(connection))
        return self.sessions[-1]

    def stored_bytes(self) -> int:
        return (self.setup.folder / storage.FILE).stat().st_size

    def design_bytes(self) -> int:
        return self.loader.connection.execute(
            "select page_count * page_size from pragma_page_count, pragma_page_size"
        ).fetchone()[0]

    def close(self) -> None:
        for session in self.sessions:
            session.connection.close()
