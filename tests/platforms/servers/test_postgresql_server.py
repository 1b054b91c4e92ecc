"""PostgreSQL by URL, on a server with a table of its own and a role that is no superuser."""

import os
import socket
from contextlib import closing

import psycopg
import pytest
from helpers import BENCHGATE, cli_json
from mcp import Client, StdioServerParameters

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.workload import Delete, Refresh
from benchgate.deployments.local import run_benchmark
from benchgate.platforms.contract import data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.postgresql import PostgreSQL
from benchgate.platforms.postgresql.cluster import Cluster
from benchgate.platforms.worker import Worker
from benchgate.tasks.launch import Launch

pytestmark = pytest.mark.slow

PASSWORD = "open-sesame-42"


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    def __init__(self, folder):
        self.port = unused_port()
        self.cluster = Cluster(folder, {"listen_addresses": "127.0.0.1", "port": str(self.port)})
        with psycopg.connect(self.cluster.conninfo, autocommit=True) as admin:
            for role in ("analyst", "guest"):
                admin.execute(f"create role {role} login password '{PASSWORD}'")
            admin.execute("create database shop owner analyst template template0 locale_provider icu icu_locale 'en'")
        self.rows("create table orders as select 7 as mine")

    def url(self, user="analyst", password=PASSWORD, database="shop", port=None):
        return f"postgresql://{user}:{password}@127.0.0.1:{port or self.port}/{database}"

    def rows(self, sql):
        with psycopg.connect(self.url()) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def our_schemas(self):
        return self.rows("select nspname from pg_namespace where nspname like 'benchgate%'")

    def assert_as_it_was(self):
        assert self.our_schemas() == []
        assert self.rows("select tablename from pg_tables where tableowner = 'analyst'") == [("orders",)]
        assert self.rows("select * from orders") == [(7,)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require_installed("postgresql")
    server = Server(tmp_path_factory.mktemp("server") / "cluster")
    yield server
    server.cluster.close()


@pytest.fixture
def connect(tmp_path):
    def connect(url, **settings):
        setup = Setup(tmp_path / "engine", settings, url)
        return Worker("benchgate.platforms.postgresql:PostgreSQL", setup, tmp_path / "log", 60)

    return connect


def test_a_run_by_connection_passes_and_leaves_the_database_as_it_was(server, run):
    assert server.rows("select 'a' < 'N'") == [(True,)], "the server's own order should not be bytewise"
    cli_json("connection", "add", "shop", "--replace", input=server.url())
    try:
        result = run(platform="postgresql", connection="shop", queries=[1, 16], settings={"work_mem": "9MB"})
    finally:
        cli_json("connection", "remove", "shop")
    assert result.status == "trial", result.error
    assert result.platform.settings["work_mem"] == "9MB"
    assert PASSWORD not in result.model_dump_json()
    server.assert_as_it_was()


@pytest.mark.prefect
@pytest.mark.anyio
async def test_a_workload_is_checked_on_the_server_of_a_registered_platform(server, home, tmp_path):
    (tmp_path / "w").mkdir()
    (tmp_path / "w/sales.csv").write_text("id,amount\n1,2.5\n2,4.0\n")
    (tmp_path / "w/total.sql").write_text("select sum(amount) from sales")
    cli_json("connection", "add", "shop", "--replace", input=server.url())
    try:
        only_there = "select * from public.orders"
        cli_json("platform", "add", "ours", "--from", "postgresql", "--connection", "shop", "--sql", only_there)
        [total] = cli_json("workload", "check", tmp_path / "w", "--platforms", "ours")["queries"]
        cli_json("workload", "add", "sales", tmp_path / "w")
        async with Client(StdioServerParameters(command=BENCHGATE, args=["mcp"], env=dict(os.environ))) as agent:
            over_mcp = await agent.call_tool("check_workload", {"workload": "sales", "platforms": ["ours"]})
        cli_json("workload", "remove", "sales")
    finally:
        cli_json("connection", "remove", "shop")
    assert total["confirmed_by"] == {"ours": "duckdb"}
    assert over_mcp.structured_content["queries"] == [total]
    server.assert_as_it_was()


def test_the_users_tables_cannot_be_named_by_accident(server, connect):
    with connect(server.url()) as worker, pytest.raises(BenchgateError, match='"orders" does not exist'):
        worker.answer(data.query("delete from orders"))
    server.assert_as_it_was()


def test_a_refresh_cannot_reach_the_users_table_though_a_pooler_loses_the_search_path(server, connect):
    with connect(server.url()) as worker, pytest.raises(BenchgateError, match='"orders" does not exist'):
        worker.answer(data.query("reset search_path"))
        worker.answer(Refresh("RF2", (), changes=(Delete("orders", ("mine",), "select 7"),)))
    server.assert_as_it_was()


def test_a_session_that_the_server_drops_while_the_data_is_made_is_opened_again(server, home, monkeypatch):
    def drop_our_sessions(progress):
        if progress.stage == "verify_data":
            server.rows("select pg_terminate_backend(pid) from pg_stat_activity where application_name ~ 'benchgate'")

    monkeypatch.setattr("benchgate.runtime.database.IDLE_SECONDS", 0)
    monkeypatch.setattr("benchgate.runtime.connections.Secrets.read", lambda *_: server.url())
    request = {"platform": "postgresql", "connection": "shop", "scale_factor": 0.01, "phases": ["load"]}
    result = run_benchmark(request, Launch(on_progress=drop_our_sessions))
    assert result.status == "trial", result.error
    server.assert_as_it_was()


def test_the_schema_goes_after_a_timeout_and_another_runs_stays(server, connect, tmp_path):
    with connect(server.url()) as other:
        others = server.our_schemas()
        with connect(server.url()) as worker, pytest.raises(BenchgateError, match="QUERY_TIMEOUT"):
            worker.load(data.NUMBERS, data.write_tables(tmp_path)[data.NUMBERS])
            assert len(server.our_schemas()) == 2
            worker.answer(data.ENDLESS, 0.5)
        assert server.our_schemas() == others
        assert other.answer(data.query("select 1"))[0].num_rows == 1
    server.assert_as_it_was()


@pytest.mark.parametrize(
    ("change", "code", "advice"),
    [
        ({"password": "open-sesame-43"}, "PLATFORM_LOGIN_REFUSED", "connection add"),
        ({"database": "absent"}, "PLATFORM_LOGIN_REFUSED", "connection add"),
        ({"user": "guest"}, "PLATFORM_LOGIN_REFUSED", "GRANT CREATE"),
        ({"port": unused_port}, "PLATFORM_UNREACHABLE", "pg_isready"),
        ({"password": "open-sesame%zz"}, "VALIDATION_INVALID_CONNECTION", "percent-encoded"),
        ({"password": "open@sesame"}, "VALIDATION_INVALID_CONNECTION", "percent-encoded"),
    ],
)
def test_a_failed_connection_gives_the_next_step_and_never_the_password(
    server, connect, tmp_path, change, code, advice
):
    with pytest.raises(BenchgateError) as failed:
        connect(server.url(**{part: value() if callable(value) else value for part, value in change.items()}))
    assert failed.value.code == code
    assert advice in failed.value.action
    assert "sesame" not in str(failed.value.as_dict()) + (tmp_path / "log").read_text()


def test_a_setting_that_needs_a_restart_is_refused(server, connect):
    with pytest.raises(BenchgateError, match=r"VALIDATION_INVALID_SETTINGS.*shared_buffers"):
        connect(server.url(), shared_buffers="1gb")


def test_a_roles_time_limits_and_zone_are_reset_and_recorded(server, connect):
    server.rows("alter role analyst set statement_timeout = '2s'; alter role analyst set timezone = 'Asia/Tokyo'")
    try:
        assert server.rows("show statement_timeout") == [("2s",)]
        with connect(server.url()) as worker:
            assert (worker.info.settings["statement_timeout"], worker.info.settings["TimeZone"]) == ("0", "UTC")
            assert worker.answer(data.query("show statement_timeout"))[0].column(0).to_pylist() == ["0"]
    finally:
        server.rows("alter role analyst reset all")
    server.assert_as_it_was()


@pytest.mark.parametrize(
    ("parameters", "seconds"), [("", "5"), ("?connect_timeout=40", "40"), ("?connect_timeout=0", "0")]
)
def test_the_urls_connect_timeout_comes_before_ours(parameters, seconds, server, tmp_path, monkeypatch):
    monkeypatch.delenv("PGCONNECT_TIMEOUT", raising=False)
    with closing(PostgreSQL(Setup(tmp_path, {}, server.url() + parameters))) as engine:
        assert engine.loader.connection.info.get_parameters()["connect_timeout"] == seconds
