"""Trino, through its own Python client: a private node, or a schema of our own on the user's cluster."""

from collections.abc import Sequence
from contextlib import suppress

from ...contracts.storage import Address, StoredTable
from ...contracts.tables import Table, sql_name
from ..engine import COUNT, SIZE, EngineInfo, Option, Setup, quoted
from ..limits import Limit
from ..private_server import ServerEngine
from ..table_sql import Rows, inserts, script
from .connection import Login, explained, session_properties
from .node import Node, find_installation
from .schema import Schema, column_definitions, name
from .session import TrinoSession

REPORTED = (
    *("join_distribution_type", "join_reordering_strategy", "spill_enabled", "task_concurrency"),
    *("enable_dynamic_filtering", "retry_policy", "query_max_run_time"),
)
CLEAN_UP_ATTEMPTS = 4


class Trino(ServerEngine):
    title = "Trino"
    underlying = dialect = rendering = "trino"
    packages = ("trino",)
    extra = "trino"
    schemes = ("trino", "trinos")
    options = {
        "threads": COUNT,
        "memory_limit": SIZE,
        "join_distribution_type": Option("automatic|partitioned|broadcast", "automatic, partitioned or broadcast"),
        "join_reordering_strategy": Option(
            "automatic|eliminate_cross_joins|none", "automatic, eliminate_cross_joins or none"
        ),
    }
    any_setting = True
    physical_design = (
        "Tables written by Trino, in Iceberg unless the connection's catalog has another format; column statistics, "
        "collected while writing."
    )
    designs = "sorting"
    dialect_rules = (
        "Dividends and the arguments of AVG are multiplied by 1e0, since Trino rounds a quotient or an average of "
        "decimals to their own places. A quotient that is cast to BIGINT is left as it is.",
        "CHAR_LENGTH is written LENGTH.",
    )
    limits = (
        Limit("a column name with a comma, or with a space at either end", name=r",|^ | $"),
        Limit("a Delta timestamp with a zone, to the microsecond", "timestamptz", storage="delta"),
    )
    reads_in_place = ("parquet", "delta", "iceberg")
    writes_in_place = ("delta", "iceberg")
    writes_only_on_objects = ("delta",)  # its connector has no way to commit to a log on a disk
    reads_object_store = server_shares_home = spills = True
    movable = False  # Iceberg records where its files lie
    disk_factor = 1.2
    memory_factor = 12.0  # the heap fills with garbage before it is collected
    memory_share = 0.5
    memory_overhead = 300_000_000
    program = staticmethod(lambda: find_installation()[0])

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        create = f"create table {name(table.name)} ({column_definitions(table)})"
        return script(table, create, inserts(name(table.name), rows, cls.dialect))

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.node = None if setup.url else Node(setup)
        self.login = self.node.login if self.node else Login.of(setup.url or "")
        self.properties = session_properties(setup)
        self.schema = Schema(setup, self.login)
        self.sessions: list[TrinoSession] = []
        self.loaded: list[Table] = []
        with explained():
            self.schema.check_catalogs(self.session().rows)
            self._turn_retries_off()
            if hive := self.schema.catalogs.get("parquet"):
                self.properties[f"{hive}.timestamp_precision"] = "MICROSECONDS"
            self.loader = self.session()
            self.schema.within(self.loader.rows, self.login.catalog)

    def _turn_retries_off(self) -> None:
        """A fault-tolerant cluster runs a failed task or query again, and may not let this login change that."""
        from trino.exceptions import TrinoUserError

        if "retry_policy" not in self.properties:
            with suppress(TrinoUserError):
                self.session().rows("set session retry_policy = 'NONE'")
                self.properties["retry_policy"] = "NONE"

    def describe(self) -> EngineInfo:
        live = {row[0]: row[1] for row in self.sessions[-1].rows("show session")}  # the last has run the start-up SQL
        [[version]] = self.loader.rows("select version()")
        [[nodes]] = self.loader.rows("select count(*) from system.runtime.nodes where state = 'active'")
        settings = {key: live[key] for key in (*REPORTED, *self.properties) if key in live}
        settings.setdefault("retry_policy", self.properties.get("retry_policy", "default"))  # SHOW SESSION may hide it
        if self.node:
            settings |= {**self.node.settings, "warehouse": "s3" if self.setup.object_scratch else "local"}
        else:
            settings |= {
                "threads": self.properties.get("max_drivers_per_task", live["task_concurrency"]),
                "memory_limit": self.properties.get("query_max_memory_per_node", "default"),
                "catalog": self.login.catalog,
                "load": "files" if "parquet" in self.schema.catalogs else "insert statements",
            }
        return EngineInfo(version, "", settings, "snapshot of each table", nodes)

    def load(self, table: Table, files: Sequence[Address]) -> None:
        rows = self.schema.readable(self.loader.rows, table, files)
        if table.layout and table.layout.create:
            self.builder.create(self.loader.rows, table, "")
            self.loader.rows(f"insert into {name(table.name)} {rows}")
        else:
            self.loader.rows(f"{(create := f'create table {name(table.name)}{self._sorted_by(table)}')} as {rows}")
            self.builder.note(f"{create} as select ...")
        self.builder.build(self.loader.rows, table)
        self.loaded.append(table)

    def _sorted_by(self, table: Table) -> str:
        """Trino drops an ORDER BY from an INSERT, and only its Iceberg connector sorts a table without buckets."""
        if not (table.layout and table.layout.sort and self.schema.catalogs.get("iceberg") == self.login.catalog):
            return ""
        return f" with (sorted_by = array[{', '.join(quoted(sql_name(each)) for each in table.layout.sort)}])"

    def attach(self, table: Table, stored: StoredTable) -> None:
        self.schema.attach(self.loader.rows, table, stored)

    def session(self) -> TrinoSession:
        self.sessions.append(TrinoSession(self.login.connect(self.schema.name, self.properties), self.schema))
        return self.sessions[-1]

    def stored_bytes(self) -> int | None:
        sizes = [f"select file_size_in_bytes as size from {name(f'{table.name}$files')}" for table in self.loaded]
        return self.loader.rows(f"select sum(size) from ({' union all '.join(sizes)})")[0][0] if sizes else None

    def spilled_bytes(self) -> int:
        return sum(session.spilled_bytes for session in self.sessions)

    def keep_tables(self) -> None:
        assert self.node
        self.node.server.keep()

    def close(self) -> None:
        if self.node:
            self.node.server.close()
            return
        for session in self.sessions:
            with suppress(Exception):  # the schema must go whatever became of a statement
                session.cancel()
        patient = self.login.connect(self.schema.name, self.properties, CLEAN_UP_ATTEMPTS)
        self.schema.drop(TrinoSession(patient, self.schema).rows)
