"""MySQL and MariaDB, through PyMySQL: a private server, or a database of our own on the user's server."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ...contracts.errors import invalid
from ...contracts.tables import Column, Table
from ..engine import SIZE, EngineInfo, Option, Setup, size_in_bytes
from ..limits import Limit
from ..private_server import ServerEngine, own_schema
from ..table_sql import Rows, as_text, converted_rows, inserts, script
from . import bulk_load, tables
from .connection import IN_UTC, SET_NAMES, STANDARD_SQL, USUAL_NAMES, connect, create_database, login_from, set_session
from .server import Server, default_memory_limit, find_server
from .session import MySQLSession

BUFFERS = ("join_buffer_size", "sort_buffer_size", "tmp_table_size")
ON = ("on", "1", "true")
WEEK = str(7 * 24 * 3600)
# Whatever the server sets, if it knows them. The worker keeps the time limit, and sessions idle while others work.
FIXED = {
    **dict.fromkeys(("max_execution_time", "max_statement_time", "sql_safe_updates"), "0"),
    **dict.fromkeys(("wait_timeout", "net_write_timeout"), WEEK),
    **{"sql_select_limit": str(2**64 - 1), "sql_big_selects": "1"},
    **{"query_cache_type": "OFF", "information_schema_stats_expiry": "0", "analyze_sample_percentage": "0"},
}
REPORTED = (
    *("innodb_buffer_pool_size", *BUFFERS, "join_cache_level", "optimizer_switch", "query_cache_type"),
    *("innodb_flush_log_at_trx_commit", "innodb_doublewrite", "log_bin", "collation_connection", *STANDARD_SQL),
)


class MySQL(ServerEngine):
    title = "MySQL"
    underlying = "mysql"
    dialect = rendering = "mysql"
    packages = ("pymysql",)
    extra = "mysql"
    schemes = ("mysql", "mariadb")
    options = {
        "server": Option("mysql|mariadb", "mysql or mariadb"),
        "memory_limit": SIZE,
        **dict.fromkeys(BUFFERS, SIZE),
        "optimizer_switch": Option(r"\w+=(on|off)(,\w+=(on|off))*", "flags such as semijoin=off,index_merge=off"),
    }
    any_setting = True
    physical_design = "Tables loaded by LOAD DATA, or on a user's server by INSERTs of many rows."
    designs = "indexes"
    quote = "`"
    dialect_rules = (
        "A cast names its type as MySQL does: SIGNED, CHAR, DOUBLE or DATETIME(6).",
        "NULLS FIRST or LAST, where it is not MySQL's own order, becomes a sort key that tests for NULL.",
        "GROUP BY ROLLUP (...) becomes GROUP BY ... WITH ROLLUP.",
        "A derived table with a list of column names becomes a common table expression, which MariaDB needs.",
    )
    limits = (
        Limit("NaN or an infinite float", nan=True, infinite=True),
        Limit("a column name that ends in a space, or has a character such as an emoji", name=r"\s$|[^\x01-\uffff]"),
    )
    atomic_refresh = True
    spills = True
    memory_share = 0.5
    disk_factor = 8.0
    memory_factor = 7.0
    memory_overhead = 400_000_000
    program = staticmethod(find_server)

    @classmethod
    def native_type(cls, column: Column) -> str | None:
        """Its enums would compare in one order and sort in another."""
        own = {"json": "json", "time": "time(6)", "binary": "longblob"}
        return "json" if column.parts else own.get(column.logical or "")

    @classmethod
    def table_script(cls, table: Table, rows: Rows) -> list[str]:
        table = tables.sized(table, lambda c: max((len(str(r[table.columns.index(c)])) for r in rows), default=0))
        texts = [[as_text(v).removesuffix("+00:00") if isinstance(v, datetime) else v for v in row] for row in rows]
        filling = inserts(table.sql_name, converted_rows(table, texts, cls.dialect, bulk_load.from_text), cls.dialect)
        loading = [SET_NAMES, set_session(STANDARD_SQL)]
        loading += script(table, tables.create_table(table), filling, tables.add_indexes(table))
        usual = ", ".join(f"{name} = default" for name in STANDARD_SQL if name not in IN_UTC)
        return [*loading, USUAL_NAMES, f"set session {usual}"] if table.layout and table.layout.is_source else loading

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.database = own_schema(setup.url)
        self.sessions: list[MySQLSession] = []
        chosen = {name: str(size_in_bytes(v)) if SIZE.accepts(v) else v for name, v in setup.settings.items()}
        wanted, limit = chosen.pop("server", None), chosen.pop("memory_limit", None)
        chosen = {name.lower().replace("-", "_"): value for name, value in setup.native_settings.items()} | chosen
        self.server, self.memory_limit = None, int(limit or default_memory_limit())
        if setup.url is None:
            self.server = Server(setup.folder / "server", find_server(wanted), self.memory_limit, chosen)
        elif limit or wanted:
            message = f"{'memory_limit' if limit else 'server'} applies only to a private server."
            raise invalid("settings", message, "Leave it out. A connection uses the server as it is configured.")
        self.login = self.server.login if self.server else login_from(setup.url or "")
        with connect(self.login, read_timeout=self.login.get("connect_timeout")) as first, first.cursor() as cursor:
            cursor.execute("show variables")
            known = dict(cursor.fetchall())

            def setting(names: str, semantics: dict[str, str]) -> list[str]:
                """A private server has started with the chosen settings."""
                ours = {n: value for n, value in (FIXED | semantics).items() if n in known and n not in chosen}
                return [names, set_session(ours | ({} if self.server else chosen))]

            loading = setting(SET_NAMES, STANDARD_SQL)
            self.querying = setting(USUAL_NAMES, IN_UTC) if setup.design.is_source else loading
            for sql in loading:
                cursor.execute(sql)  # a refusal comes before there is anything to drop
            self.needs_key = any((known | chosen).get(name, "").lower() in ON for name in tables.DEMANDS_KEY)
            if not (self.server and self.server.reopened):
                partial_revokes, bytewise = known.get("partial_revokes") == "ON", not setup.design.is_source
                self.database = create_database(first, self.database, partial_revokes, bytewise=bytewise)
        self.loader = self._session(loading)

    def describe(self) -> EngineInfo:
        asked = self.session() if self.setup.design.is_source else self.loader
        live = {row[0]: row[1] for row in asked.rows("show variables")}
        settings = {"server": "mariadb" if self.loader.is_mariadb else "mysql"}
        settings |= {"memory_limit": f"{self.memory_limit // 2**20}MB"} if self.server else {}
        settings |= {name: live[name] for name in REPORTED if name in live}
        settings |= {"added_primary_keys": "invisible"} if self.needs_key else {}
        version = live["version"].partition("-")[0] + "-MariaDB" * self.loader.is_mariadb
        isolation = (live.get("transaction_isolation") or live["tx_isolation"]).lower().replace("-", " ")
        return EngineInfo(version, f"{live['version']} {live['version_comment']}", settings, isolation)

    def load(self, table: Table, files: Sequence[Path]) -> None:
        self.loader.load(table, files, self.builder)
        is_innodb = not re.search(r"(?i)engine ?=? ?(myisam|aria)", (table.layout and table.layout.create) or "")
        if self.server and is_innodb:  # or the load's writes would fall into a timed test
            self.loader.execute(f"flush tables {table.sql_name} for export")
            self.loader.execute("unlock tables")

    def session(self) -> MySQLSession:
        return self._session(self.querying)

    def _session(self, setting: list[str]) -> MySQLSession:
        scratch = self.setup.folder if self.server else None
        self.sessions.append(MySQLSession(self.login, self.database, setting, scratch, self.needs_key))
        return self.sessions[-1]

    def stored_bytes(self) -> int:
        sizes = "select sum(data_length + index_length) from information_schema.tables where table_schema = database()"
        return int(self.loader.rows(sizes)[0][0] or 0)

    def design_bytes(self) -> int:
        """InnoDB measures a new index at once, and the rows only when they are analyzed."""
        sizes = "select sum(index_length) from information_schema.tables where table_schema = database()"
        return int(self.loader.rows(sizes)[0][0] or 0)

    def keep_tables(self) -> None:
        assert self.server
        self.server.keep()

    def close(self) -> None:
        if self.server:
            self.server.close()
            return
        for session in self.sessions:  # a statement that still runs would hold the locks that the drop needs
            session.kill("connection")
        with connect(self.login) as connection:
            connection.query(f"drop database if exists {self.database}")
