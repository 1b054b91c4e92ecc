"""PostgreSQL, through psycopg and COPY: a private cluster, or a schema of our own on the user's server."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ...contracts.design import Step
from ...contracts.errors import PlatformError, invalid
from ...contracts.tables import Column, Table, sql_name
from ..engine import COUNT, SIZE, SWITCH, EngineInfo, Option, Setup
from ..limits import Limit
from ..private_server import ServerEngine, own_schema
from ..table_sql import Rows, index_steps, own_key
from .cluster import Cluster, find_programs
from .connection import checked_url, connect
from .session import PooledPostgreSQLSession, PostgreSQLSession, column_definitions, drop_schema
from .settings import FIXED, settings_for
from .types import create_types, native_type, own_text

REPORTED = (
    *("shared_buffers", "work_mem", "maintenance_work_mem", "effective_cache_size", "random_page_cost", "jit"),
    *("max_parallel_workers", "max_parallel_workers_per_gather", "default_statistics_target", "autovacuum"),
    *("fsync", "synchronous_commit", "full_page_writes", "wal_level", "server_encoding", "enable_nestloop"),
    *("statement_timeout", "TimeZone"),
)


class PostgreSQL(ServerEngine):
    title = "PostgreSQL"
    underlying = "postgresql"
    dialect = "postgres"
    packages = ("psycopg",)
    requirements = ("psycopg[binary]",)
    extra = "postgresql"
    schemes = ("postgresql", "postgres")
    options = {
        "threads": COUNT,
        "shared_buffers": SIZE,
        "work_mem": SIZE,
        "effective_cache_size": SIZE,
        "random_page_cost": Option(r"\d{1,3}(\.\d{1,3})?", "a number such as 1.1 or 4"),
        "jit": SWITCH,
        "enable_nestloop": SWITCH,
    }
    any_setting = True
    trait_settings = {"many_joins": {"enable_nestloop": "false"}}  # the planner underestimates such joins' rows
    physical_design = "Heap tables, loaded by COPY and then vacuumed."
    designs = "indexes"
    limits = (
        Limit("the character NUL in text", text="\0"),
        Limit("a column with the name of a system column", name=r"^(ctid|tableoid|[xc]m(in|ax))$"),
    )
    atomic_refresh = True
    disk_factor = 5.5
    memory_factor = 2.0  # its buffers grow to a share of the machine's memory, but it can do without them
    spills = True
    memory_share = 0.5  # shared_buffers, and work_mem for several operators
    program = staticmethod(lambda: find_programs() / "postgres")

    @classmethod
    def native_type(cls, column: Column) -> str | None:
        return native_type(column)

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        native = [column if table.native_type(column) else None for column in table.columns]
        texts = [[own_text(str(v), c) if c and v else v for v, c in zip(row, native, strict=True)] for row in rows]
        return [*create_types(table), *super().table_script(table, texts)]

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.schema = self.builder.schema = own_schema(setup.url)
        self.sessions: list[PostgreSQLSession] = []
        self.settings = {name: re.sub(r"[mg]b$", lambda m: m[0].upper(), v) for name, v in setup.settings.items()}
        if threads := self.settings.pop("threads", None):
            self.settings["max_parallel_workers_per_gather"] = str(min(1024, int(threads) - 1))
            self.settings["max_parallel_maintenance_workers"] = self.settings["max_parallel_workers_per_gather"]
        self.cluster = None
        if setup.url is None:
            for name in [name for name in os.environ if name.startswith("PG") and name not in setup.environment]:
                del os.environ[name]  # they would redirect or retune it
            self.cluster = Cluster(setup.folder / "cluster", {**setup.native_settings, **self.settings})
            self.settings = {}
        elif "shared_buffers" in self.settings:
            message = "shared_buffers cannot be changed on a running server."
            raise invalid("settings", message, "Leave it out, and set it in the server's configuration.")
        self.conninfo = self.cluster.conninfo if self.cluster else checked_url(setup.url or "")
        chosen = {**setup.native_settings, **self.settings}
        if self.cluster:  # it has started with them, and some can be set only then
            chosen = {name: value for name, value in chosen.items() if name.lower() in map(str.lower, FIXED)}
        with connect(self.conninfo, self.schema) as connection:
            probe = PostgreSQLSession(connection, self.schema)
            self.in_force = settings_for(probe.execute, self.schema, chosen, setup.startup_sql)
        self.loader = self.session()
        if not (self.cluster and self.cluster.reopened):
            self._create_schema()

    def _create_schema(self) -> None:
        from psycopg import errors

        try:
            self.loader.execute(f"create schema {self.schema}")
        except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
            raise PlatformError(
                "PLATFORM_LOGIN_REFUSED",
                f"PostgreSQL does not let this login create a schema: {error.diag.message_primary}.",
                "benchgate works in a schema of its own. The role may not create one, or the server is read-only.",
                "On a writable server, have the database's owner run: GRANT CREATE, TEMP ON DATABASE name TO role",
            ) from None

    def describe(self) -> EngineInfo:
        live = dict(self.loader.send("select name, current_setting(name) from pg_settings").fetchall())
        [(build,)] = self.loader.send("select version()").fetchall()
        caps = ("max_parallel_workers_per_gather", "max_parallel_workers", "max_worker_processes")
        threads = str(min(int(live[cap]) for cap in caps) + 1)
        settings = {"threads": threads, **{name: live[name] for name in REPORTED}, **self.in_force.reported}
        return EngineInfo(live["server_version"].split()[0], build, settings, live["transaction_isolation"])

    def load(self, table: Table, files: Sequence[Path]) -> None:
        name = f"{self.schema}.{table.sql_name}"
        with self.loader.transaction():
            self.builder.create_types(self.loader.execute, create_types(table))
            self.builder.create(self.loader.execute, table, f"create table {name} ({column_definitions(table)})")
            self.loader.fill(name, table, files)
        index = "alter table {} add primary key ({})" if table.key_stays_unique else "create index on {} ({})"
        key = [Step(index.format(name, ", ".join(map(sql_name, table.key))))] if own_key(table) else []
        self.builder.build(self.loader.execute, table, [*key, *index_steps(table, name)])
        self.loader.connection.execute(f"vacuum {name}".encode())  # no transaction can hold it
        self.builder.analyze(self.loader.execute, f"analyze {name}")
        if self.cluster:
            self.loader.execute("checkpoint")  # or the load's writes would fall into a timed test

    def session(self) -> PostgreSQLSession:
        if self.in_force.pooled:
            session = PooledPostgreSQLSession(self.in_force, connect(self.conninfo), self.schema)
        else:
            session = PostgreSQLSession(connect(self.conninfo), self.schema)
            session.execute(self.in_force.sql)
        self.sessions.append(session)
        return session

    def stored_bytes(self) -> int:
        tables = f"from pg_class where relnamespace = '{self.schema}'::regnamespace and relkind = 'r'"
        return self._number(f"select sum(pg_total_relation_size(oid)) {tables} and relpersistence = 'p'")

    def spilled_bytes(self) -> int | None:
        """A server's count would include its other users' queries. Before release 15 the count lags, and this fails."""
        if not self.cluster:
            return None
        for session in self.sessions:
            session.execute("select pg_stat_force_next_flush()")
        return self._number("select temp_bytes from pg_stat_database where datname = current_database()")

    def _number(self, sql: str) -> int:
        [(number,)] = self.loader.send(sql).fetchall()
        return int(number)

    def keep_tables(self) -> None:
        assert self.cluster
        self.loader.execute("checkpoint")  # so that the shutdown is quick
        self.cluster.keep()

    def close(self) -> None:
        if self.cluster:
            self.cluster.close()
        for session in self.sessions:  # first, since a statement that still runs holds locks that the drop needs
            session.close()
        if not self.cluster:
            with closing(self.session()) as last:
                drop_schema(last.execute, last.execute, self.schema)
