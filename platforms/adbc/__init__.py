"""Any database that has an ADBC driver: a file of our own, or a schema of our own on the user's server."""

import os
from abc import ABCMeta
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ...contracts.errors import BenchgateError, PlatformError, invalid
from ...contracts.tables import Column, Table
from ...sql.dialects import ANY_DIALECT, rendered
from ..duckdb import DuckDB
from ..engine import Engine, EngineInfo, Setup
from ..postgresql import PostgreSQL
from ..postgresql.session import drop_schema
from ..postgresql.settings import Settings, settings_for
from ..private_server import own_schema
from ..sqlite import SQLite, storage
from ..table_sql import Rows, order_by
from . import driver
from .session import AdbcSession, PooledAdbcSession
from .vendors import VENDORS, WITHOUT_COPY, PostgreSQLVendor, Vendor

if TYPE_CHECKING:
    from adbc_driver_manager import AdbcConnection

EXAMPLE = "benchgate platform add NAME --from adbc --driver adbc_driver_postgresql --dialect postgres --connection NAME"
STAGED = "benchgate_staged"  # a driver neither sorts the rows nor gives them the declared types
NATIVE = {"duckdb": DuckDB, "postgres": PostgreSQL, "sqlite": SQLite}  # by dialect
AS_NATIVE = ("limits", "lacks_types", "deviations", "dialect_rules", "atomic_refresh", "reusable", "writes_only_spill")


class Dialects:
    """`Adbc.dialects.postgres` is the adapter for that dialect, and so the name by which a worker finds it."""

    def __getattr__(self, dialect: str) -> "type[Adbc]":
        if dialect.startswith("_"):
            raise AttributeError(dialect)
        return _adapter(dialect)


class Adbc(Engine):
    title = "ADBC"
    packages = ("adbc-driver-manager",)
    extra = "adbc"
    schemes = ("*",)
    any_setting = True
    takes_driver = True
    dialects = Dialects()
    physical_design = "Tables filled by the driver's bulk ingestion."
    designs = "only its own"
    disk_factor = SQLite.disk_factor

    @classmethod
    def check_installed(cls, url: str | None = None) -> None:
        if not cls.dialect:
            raise _unregistered()
        super().check_installed(url)

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        if cls.dialect == "sqlite":
            return storage.table_script(table, rows)
        return [rendered(sql, cls.rendering) for sql in super().table_script(table, rows)]

    def __init__(self, setup: Setup) -> None:
        if not setup.driver:
            raise _unregistered()
        os.environ.setdefault("SQLITE_TMPDIR", str(setup.folder))
        import_module("pyarrow.dataset")  # here, so that no query or refresh pays for it
        super().__init__(setup)
        self.database, connection = driver.connect(setup)
        self.info = driver.identify(connection, AdbcSession(connection, Vendor(self.dialect)).execute)
        self.vendor = VENDORS.get(self.info["underlying"], Vendor)(self.dialect, driver.is_flight_sql(setup))
        self.schema = own_schema(setup.url) if setup.url else None
        self.builder.schema = self.vendor.name(self.schema) if self.schema else ""
        self._check_vendor()
        self.in_force = self._postgresql_settings()
        self.owner = self._open(connection)  # of the schema
        self.sessions: list[AdbcSession] = []
        if self.info.get("driver") == "ADBC DuckDB Driver":  # in this process, and not on a server of the user's
            self.owner.command("set global autoinstall_known_extensions = false")
        self._create_schema()
        try:
            self.loader = self.session()
            self._check_current_schema()
        except BaseException:
            self.close()
            raise

    def _check_vendor(self) -> None:
        is_sqlite, vendor = self.info["underlying"] == "sqlite", self.info.get("vendor")
        if is_sqlite != (self.dialect == "sqlite"):
            action = f"Register it with {'--dialect sqlite' if is_sqlite else 'another --dialect'}."
            raise invalid("dialect", f"The driver reaches {vendor}, which does not speak {self.dialect}.", action)
        if is_sqlite and self.schema:
            message = "SQLite has no schemas, so benchgate could not keep apart from your tables."
            raise invalid("connection", message, "Leave the connection out. benchgate then makes a file of its own.")

    def _postgresql_settings(self) -> Settings | None:
        from adbc_driver_manager import AdbcConnection

        if not (self.schema and isinstance(self.vendor, PostgreSQLVendor)):
            return None
        earlier, os.environ["PGAPPNAME"] = os.environ.get("PGAPPNAME", ""), self.schema
        with AdbcConnection(self.database) as connection:
            os.environ["PGAPPNAME"] = earlier
            probe = AdbcSession(connection, self.vendor, None, **WITHOUT_COPY)
            return settings_for(probe.execute, self.schema, {}, self.setup.startup_sql)

    def _open(self, connection: "AdbcConnection", **options: str) -> AdbcSession:
        if self.schema and self.in_force and self.in_force.pooled:
            # The two round trips that this saves pay for those that begin and end the transaction.
            return PooledAdbcSession(self.in_force, connection, self.vendor, self.schema, **WITHOUT_COPY | options)
        session = AdbcSession(connection, self.vendor, self.schema, **options)
        semantics = () if self.setup.design.is_source else self.vendor.standard_sql
        for sql in [self.in_force.sql] if self.in_force else (*self.vendor.startup_sql, *semantics):
            session.command(sql)
        return session

    def _check_current_schema(self) -> None:
        """Before the load: a server that forgets it would take `orders` for the user's table."""
        import pyarrow as pa
        from adbc_driver_manager import Error

        if not self.schema:
            return
        name = self.loader.name_of(self.schema)
        self.loader.command(self.vendor.create_table(Table(self.schema, (Column("n", "int32"),), ()), name))
        try:
            self.loader.execute(f"select * from {self.vendor.name(self.schema)}")
        except (Error, pa.ArrowException, OSError) as error:
            raise PlatformError(
                "PLATFORM_START_FAILED",
                f"The server does not keep a connection's current schema: {' '.join(str(error).split())[:300]}",
                "It has no sessions, or a proxy drops them. benchgate could not keep apart from your tables.",
                "Turn sessions on in the server, or store its own address with `benchgate connection add`.",
            ) from None
        self.loader.command(f"drop table {name}")

    def _create_schema(self) -> None:
        from adbc_driver_manager import Error

        try:
            if self.schema:
                self.owner.command(f"create schema {self.vendor.name(self.schema)}")
        except Error as error:
            raise PlatformError(
                "PLATFORM_LOGIN_REFUSED",
                f"The server does not let this login create a schema: {' '.join(str(error).split())[:300]}",
                "benchgate works in a schema of its own. The login may not create one, or the server is read-only.",
                "Grant it the right to create schemas in that database.",
            ) from None

    def describe(self) -> EngineInfo:
        info, isolation = self.info, self.loader.value(self.vendor.isolation)
        version = self.loader.value(self.vendor.version) if self.vendor.version else info.get("version", "unknown")
        settings = {name: info[name] for name in ("vendor", "driver", "driver_version") if name in info}
        build = " ".join(settings.values())
        settings |= self.in_force.reported if self.in_force else {}
        return EngineInfo(version.removeprefix("v"), build, settings, isolation, underlying=info["underlying"])

    def load(self, table: Table, files: Sequence[Path]) -> None:
        name, run = self.loader.name_of(table.name), self.loader.command
        self.builder.create(run, table, self.vendor.create_table(table, name))
        if table.layout and (table.layout.sort or (table.layout.create and not self.vendor.casts_as_it_ingests)):
            self.loader.create(replace(table, name=STAGED, layout=None), files)
            run(insert := f"insert into {name} select * from {self.loader.name_of(STAGED)}{order_by(table)}")
            self.builder.note(insert)
            run(f"drop table {self.loader.name_of(STAGED)}")
        else:
            self.loader.fill(table, files)
        self.builder.build(run, table, self.vendor.indexes(table, name))
        self.builder.analyze(run, *self.vendor.analyze(name))
        for sql in self.vendor.after_load(table, name):
            run(sql)

    def session(self) -> AdbcSession:
        from adbc_driver_manager import AdbcConnection

        session = self._open(AdbcConnection(self.database), **driver.query_options(self.setup))
        self.sessions.append(session)
        if self.schema and self.vendor.use_schema:
            session.command(self.vendor.use_schema.format(self.schema))
        elif self.schema and not self.in_force:
            session.connection.set_options(**{"adbc.connection.db_schema": self.schema})
        return session

    def stored_bytes(self) -> int | None:
        if not self.schema:
            return sum(file.stat().st_size for file in self.setup.folder.rglob("*") if file.is_file())
        return int(self.loader.value(self.vendor.size)) if self.vendor.size else None

    def close(self) -> None:
        if self.schema:
            with ThreadPoolExecutor(1) as thread:
                dropped = thread.submit(self._drop, self.schema)
                while wait([dropped], 0.2).not_done:  # a statement that still runs holds locks that the drop needs
                    for session in self.sessions:
                        session.cancel()
                dropped.result()
        if not any(session.running for session in self.sessions):  # or closing would wait for it
            for session in (*self.sessions, self.owner):
                session.connection.close()
            self.database.close()

    def _drop(self, schema: str) -> None:
        if self.in_force:
            drop_schema(self.owner.execute, self.owner.command, schema)
        else:
            self.owner.command(f"drop schema {self.vendor.name(schema)} cascade")


@cache
def _adapter(dialect: str) -> type[Adbc]:
    own: dict[str, Any] = {"__module__": __name__, "dialect": dialect, "title": f"ADBC ({dialect})"}
    if native := NATIVE.get(dialect):
        own |= {name: getattr(native, name) for name in (*AS_NATIVE, "underlying", "auditor", "designs")}
        own["rendering"] = "sqlite" if native is SQLite else ""  # the drivers bring a release whose sums are accurate
    else:
        own["dialect_rules"] = (f"sqlglot writes each statement in the dialect {dialect}, with every name in quotes.",)
        own["rendering"] = ANY_DIALECT + dialect
    return cast(type[Adbc], ABCMeta(Adbc.__name__, (Adbc,), own))


def _unregistered() -> BenchgateError:
    message = "adbc needs a driver and a dialect, which only `platform add` can name."
    return invalid("platform", message, f"Register it, and use that name as the platform: {EXAMPLE}")
