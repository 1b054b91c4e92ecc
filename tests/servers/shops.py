"""One shop of a dozen tables on each source that can be pulled. Its `origin` has a login that may only read."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import clickhouse_connect
import clickhouse_front
import duckdb
import pymysql
from mysql_servers import require_server
from pooler import rows, unused_port

from benchgate.platforms.clickhouse.server import server_arguments
from benchgate.platforms.contract import require_installed
from benchgate.platforms.mysql.server import Server, find_server
from benchgate.platforms.postgresql.cluster import Cluster

SCRIPTS = Path(__file__).parents[1] / "fixtures" / "shops"
PASSWORD = "open-sesame"


@dataclass
class Shop:
    origin: str | Path
    run: Callable[[str], list]  # as its owner, in a session of its own


def script(name):
    return (SCRIPTS / f"{name}.sql").read_text()


@contextmanager
def postgresql_shop(folder):
    require_installed("postgresql")
    port = unused_port()
    settings = {"listen_addresses": "127.0.0.1", "port": str(port), "shared_preload_libraries": "pg_stat_statements"}
    with closing(Cluster(folder / "cluster", settings | {"shared_buffers": "64MB", "fsync": "off"})) as cluster:
        habits = (
            "timezone = 'Asia/Tokyo'",
            "datestyle = 'German'",
            "extra_float_digits = -3",
            "statement_timeout = 9999",
        )
        rows(cluster.conninfo, script("postgresql"))
        rows(
            cluster.conninfo,
            f"create role reader login password '{PASSWORD}' in role pg_read_all_stats;"
            "grant usage on schema archive to reader; grant select on all tables in schema public, archive to reader;"
            + "".join(f"alter role reader set {habit};" for habit in habits),
        )
        yield Shop(f"postgresql://reader:{PASSWORD}@127.0.0.1:{port}/postgres", lambda sql: rows(cluster.conninfo, sql))


@contextmanager
def mysql_shop(folder, kind="mysql"):
    require_server(kind)
    settings = {"performance_schema": "on", "default_time_zone": "+09:00", "innodb_flush_log_at_trx_commit": "0"}
    with closing(Server(folder / "server", find_server(kind), 2**28, settings)) as server:

        def run(sql, database="shop"):
            many = pymysql.constants.CLIENT.MULTI_STATEMENTS
            with pymysql.connect(**server.login, database=database, autocommit=True, client_flag=many) as connection:
                (cursor := connection.cursor()).execute(sql)
                while connection._result.has_next:
                    cursor.nextset()
                return list(cursor.fetchall())

        run("create database shop character set utf8mb4", None)
        run(script("mysql"))
        grants = (f"grant select, show view on {name}.* to reader@localhost;" for name in ("shop", "archive"))
        run(f"create user reader@localhost identified by '{PASSWORD}'; {''.join(grants)}")
        run("grant select on performance_schema.* to reader@localhost")
        yield Shop(f"mysql://reader:{PASSWORD}@localhost/shop?socket={server.login['unix_socket']}", run)


@contextmanager
def clickhouse_shop(folder):
    require_installed("clickhouse")
    (folder / "config.xml").write_text("<clickhouse><query_log><table>query_log</table></query_log></clickhouse>")
    with clickhouse_front.front_in(folder) as port:

        def run(sql, database="shop"):
            login = server_arguments(clickhouse_front.url(port))
            with closing(clickhouse_connect.get_client(**login, database=database)) as client:
                return [client.raw_query(each) for each in sql.split(";\n") if each.strip()]

        run("create database shop", None)
        run(script("clickhouse"))
        yield Shop(clickhouse_front.url(port, "reader") + "/shop", run)


@contextmanager
def duckdb_shop(folder):
    def run(sql):
        with duckdb.connect(folder / "shop.duckdb", config={"autoinstall_known_extensions": False}) as connection:
            return connection.execute(sql).fetchall()

    run(script("duckdb"))
    yield Shop(folder / "shop.duckdb", run)


@contextmanager
def sqlite_shop(folder):
    def run(sql):
        with closing(sqlite3.connect(folder / "shop.sqlite")) as connection:
            return connection.executescript(sql).fetchall()

    run(script("sqlite"))
    yield Shop(folder / "shop.sqlite", run)


SHOPS = {
    "postgresql": postgresql_shop,
    "mysql": mysql_shop,
    "mariadb": lambda folder: mysql_shop(folder, "mariadb"),
    "clickhouse": clickhouse_shop,
    "duckdb": duckdb_shop,
    "sqlite": sqlite_shop,
}
