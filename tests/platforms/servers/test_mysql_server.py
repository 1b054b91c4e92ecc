"""MySQL and MariaDB by URL, on servers with a database of their own, hostile defaults and a login with few rights."""

import socket
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from urllib.parse import quote

import pymysql
import pytest
from helpers import cli_json
from mysql_servers import KINDS, require_server

from benchgate.contracts.errors import BenchgateError, PlatformError
from benchgate.contracts.workload import Delete, Insert, Refresh, Staged
from benchgate.platforms.contract import EngineContract, Rig, data
from benchgate.platforms.contract.real_data import comparable, real_tables
from benchgate.platforms.engine import Setup
from benchgate.platforms.mysql import MySQL
from benchgate.platforms.mysql.connection import GRANT, NUMBERED, login_from
from benchgate.platforms.mysql.server import Server, find_server
from benchgate.platforms.worker import Worker
from benchgate.sql.dialects import rendered

pytestmark = pytest.mark.slow

PASSWORD = "open-sesame-42"
HOSTILE = {"local_infile": "off", "default_time_zone": "+09:00", "sql_mode": "NO_BACKSLASH_ESCAPES"}
OWN_TRAPS = {
    "mysql": "max_execution_time = 1, global sql_generate_invisible_primary_key = on",
    "mariadb": "query_cache_size = 16777216, global query_cache_type = on",
}


class UsersServer:
    def __init__(self, kind, folder):
        self.kind = kind
        self.server = Server(folder, find_server(kind), 2**29, HOSTILE)
        self.rows(*(f"create user {name} identified by '{PASSWORD}'" for name in ("analyst", "guest")))
        with suppress(pymysql.MySQLError):  # MariaDB's anonymous account would take their place
            self.rows("drop user ''@localhost")
        self.rows(GRANT.replace("name", "analyst"), "create database shop", "grant all on shop.* to analyst")
        self.rows("create table shop.orders as select 7 as mine")
        self.rows(f"set global {OWN_TRAPS[kind]}")

    def url(self, user="analyst", password=PASSWORD):
        return f"{self.kind}://{user}:{password}@localhost/shop?socket={quote(self.server.login['unix_socket'])}"

    def rows(self, *statements):
        with pymysql.connect(**self.server.login, autocommit=True) as connection, connection.cursor() as cursor:
            for sql in ("set autocommit = 1 /*!80000 , max_execution_time = 0 */", *statements):
                cursor.execute(sql)
            return list(cursor.fetchall())

    def our_databases(self):
        return self.rows("show databases like 'benchgate%'")

    def assert_as_it_was(self):
        assert self.our_databases() == []
        assert self.rows("show tables from shop") == [("orders",)]
        assert self.rows("select * from shop.orders") == [(7,)]


@pytest.fixture(scope="module", params=KINDS)
def server(request, tmp_path_factory):
    require_server(request.param)
    server = UsersServer(request.param, tmp_path_factory.mktemp("server") / "it's here")
    yield server
    server.server.close()


@pytest.fixture
def engine(server, tmp_path):
    with closing(MySQL(Setup(tmp_path, {"sort_buffer_size": "3mb"}, server.url()))) as engine:
        yield engine
    server.assert_as_it_was()


def rows(session, sql):
    return list(session.rows(rendered(sql, "mysql")))


class TestByConnection(EngineContract):
    platform = "mysql"
    profiles = True
    real_data = True
    test_a_hungry_query_fails_or_spills_within_the_memory_limit = None  # only a private server has a limit

    @pytest.fixture(scope="class")
    @classmethod
    def rig(cls, server, tmp_path_factory):
        rig = Rig(cls.platform, server.url(), {}, tmp_path_factory.mktemp("contract"))
        yield rig
        rig.stop()
        server.assert_as_it_was()  # also after a time-out


@pytest.mark.exhaustive
def test_a_run_by_connection_passes_and_leaves_the_server_as_it_was(server, run):
    cli_json("connection", "add", "shop", "--replace", input=server.url())
    try:
        result = run(platform="mysql", connection="shop")
    finally:
        cli_json("connection", "remove", "shop")
    assert result.status == "trial", result.error
    assert PASSWORD not in result.model_dump_json()
    server.assert_as_it_was()


def test_the_servers_defaults_give_way_to_standard_sql(server, engine):
    live = engine.describe().settings
    assert (live["server"], live["sort_buffer_size"], live["time_zone"]) == (server.kind, str(3 * 2**20), "+00:00")
    assert live.get("query_cache_type", "OFF") == "OFF"
    assert rows(engine.loader, "select 'a' = 'a ', 'a' = 'A', 'a' || 'b', sleep(0.01)") == [(0, 0, "ab", 0)]
    values = "(select 2 union all select null union all select 1) as t (n)"
    assert rows(engine.loader, f"select n from {values} order by n nulls last") == [(1,), (2,), (None,)]


def test_the_users_tables_cannot_be_named_by_accident_and_another_runs_database_stays(server, engine, tmp_path):
    with closing(MySQL(Setup(tmp_path, {}, server.url()))) as other:
        assert len(server.our_databases()) == 2
        with pytest.raises(pymysql.ProgrammingError, match="orders' doesn't exist"):
            other.loader.execute("delete from orders")
    assert server.our_databases() == [(engine.database,)]


def test_a_refresh_that_fails_halfway_changes_nothing(engine, tmp_path):
    [file] = data.write_parts(data.STOCK, [data.ITEM_ROWS], tmp_path)
    engine.load(data.STOCK, [file])
    changes = (Delete("stock", ("i_sample",), "select i_sample from changes"), Insert("stock", "select 1, null, 1"))
    with pytest.raises(pymysql.IntegrityError):
        engine.loader.refresh(Refresh("RF", (), 6, (Staged(data.CHANGES, file),), changes))
    assert engine.loader.execute("select * from stock").num_rows == len(data.ITEM_ROWS)


def test_a_script_makes_the_same_tables_in_a_session_with_the_servers_defaults(server, engine):
    tables = {data.SAMPLES: data.SAMPLE_ROWS, **real_tables(MySQL.limits)}
    for table, held in tables.items():
        server.rows(f"use {engine.database}", *MySQL.table_script(table, held))
        answer = engine.loader.execute(f"select * from {table.sql_name}")
        found = list(zip(*(column.to_pylist() for column in answer.columns), strict=True))
        assert comparable(table, found) == comparable(table, held)


@pytest.mark.parametrize(
    ("change", "advice"), [({"password": "open-sesame-43"}, "connection add"), ({"user": "guest"}, "GRANT ALL")]
)
def test_a_refused_login_gives_the_next_step_and_never_the_password(server, tmp_path, change, advice):
    with pytest.raises(BenchgateError, match="PLATFORM_LOGIN_REFUSED") as failed:
        Worker("benchgate.platforms.mysql:MySQL", Setup(tmp_path, {}, server.url(**change)), tmp_path / "log", 60)
    assert advice in failed.value.action
    assert "sesame" not in str(failed.value.as_dict()) + (tmp_path / "log").read_text()


def test_a_refused_setting_leaves_no_database(server, tmp_path):
    with pytest.raises(pymysql.MySQLError, match="no_such_setting"):
        MySQL(Setup(tmp_path, {}, server.url(), {"no_such_setting": "1"}))
    server.assert_as_it_was()


@contextmanager
def global_settings(server, during, afterwards):
    server.rows(f"set global {during}")
    try:
        yield
    finally:
        server.rows(f"set global {afterwards}")


def test_a_server_that_demands_primary_keys_takes_tables_and_refreshes_that_have_none(server, tmp_path):
    demand = {
        "mysql": "sql_require_primary_key = {0}, global sql_generate_invisible_primary_key = {1}",
        "mariadb": "innodb_force_primary_key = {0}",
    }[server.kind]
    keyless, twice = replace(data.STOCK, key=()), data.ITEM_ROWS * 2
    [file] = data.write_parts(keyless, [twice], tmp_path)
    refresh = Refresh("RF", (), 12, (Staged(data.CHANGES, file),), (Insert("stock", "select * from changes"),))
    with global_settings(server, demand.format("on", "off"), demand.format("off", "on")):
        engine = MySQL(Setup(tmp_path, {}, server.url()))
        with closing(engine):
            engine.load(keyless, [file])
            engine.loader.refresh(refresh)
            assert sorted(engine.loader.rows("select * from stock natural join changes")) == sorted(twice * 4)
            assert engine.describe().settings["added_primary_keys"] == "invisible"


def test_under_partial_revokes_the_advised_grants_work_and_a_database_that_exists_stays(server, tmp_path):
    if server.kind == "mariadb":
        pytest.skip("only MySQL has partial_revokes")
    server.rows(f"create user newcomer identified by '{PASSWORD}'", GRANT.replace("name", "newcomer"))
    setup = Setup(tmp_path, {}, server.url("newcomer"))
    with global_settings(server, "partial_revokes = on", "partial_revokes = off"):
        with pytest.raises(PlatformError, match="PLATFORM_LOGIN_REFUSED") as refused:
            MySQL(setup)
        server.rows(*refused.value.action.partition("run: ")[2].rstrip(";").split(";"))
        server.rows("create database benchgate_1", "create table benchgate_1.theirs as select 7 as mine")
        with ExitStack() as opened:
            engines = [opened.enter_context(closing(MySQL(setup))) for _ in NUMBERED[1:]]
            engines[0].load(data.STOCK, data.write_parts(data.STOCK, [data.ITEM_ROWS], tmp_path))
            with pytest.raises(PlatformError, match="exists already: benchgate_1, benchgate_2"):
                MySQL(setup)
    assert server.rows("select * from benchgate_1.theirs") == [(7,)]
    server.rows("drop database benchgate_1")
    server.assert_as_it_was()


def test_a_lost_connection_is_not_opened_again_and_whoever_gets_its_number_is_not_killed(server, tmp_path):
    with pymysql.connect(**login_from(server.url()), database="shop") as theirs:
        with closing(MySQL(Setup(tmp_path, {}, server.url()))) as engine:
            server.rows(f"kill {engine.loader.number}")
            with pytest.raises(pymysql.OperationalError):
                engine.loader.execute("select 1")
            engine.loader.number = theirs.thread_id()  # as a restart of the server can have it
            engine.loader.connection.server_thread_id = (theirs.thread_id(),)
        assert theirs.cursor().execute("select * from orders") == 1


def test_a_port_that_never_answers_is_unreachable(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(PlatformError, match="PLATFORM_UNREACHABLE"):
        MySQL(Setup(tmp_path, {}, f"mysql://me@127.0.0.1:{silent.getsockname()[1]}?connect-timeout=1"))
