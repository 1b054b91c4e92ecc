"""The real HTTP client, against a loopback front over chdb, and the server at BENCHGATE_TEST_CLICKHOUSE_URL if any."""

import json
import os
import socket
from contextlib import closing

import clickhouse_connect
import pytest
from clickhouse_front import front_in, url
from every_query import assert_every_query_was_audited
from helpers import cli_json

from benchgate.contracts.errors import BenchgateError, ClientError, PlatformError
from benchgate.contracts.workload import Delete, Insert, Refresh, Staged
from benchgate.platforms.clickhouse import ClickHouse
from benchgate.platforms.clickhouse.server import grants, server_arguments
from benchgate.platforms.contract import EngineContract, data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker

TARGET = "benchgate.platforms.clickhouse:ClickHouse"
REAL_URL = os.environ.get("BENCHGATE_TEST_CLICKHOUSE_URL")
needs_a_real_server = pytest.mark.skipif(not REAL_URL, reason="BENCHGATE_TEST_CLICKHOUSE_URL names no server")


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    require_installed("clickhouse")
    with front_in(tmp_path_factory.mktemp("front")) as port:
        yield port


@pytest.fixture
def left_as_it_was(port):
    """The user has a table with the name of one of ours."""
    with closing(clickhouse_connect.get_client(**server_arguments(url(port)))) as client:
        client.command("create or replace table default.orders engine = MergeTree order by () as select 7 as mine")
        databases = client.query("show databases").result_rows
        yield
        assert client.query("show databases").result_rows == databases
        assert client.query("show tables from default").result_rows == [("orders",)]
        assert client.query("select * from default.orders").result_rows == [(7,)]


def run_by_connection(run, address):
    cli_json("connection", "add", "warehouse", "--replace", input=address)
    try:
        return run(platform="clickhouse", connection="warehouse")
    finally:
        cli_json("connection", "remove", "warehouse")


@pytest.mark.slow
def test_a_run_by_connection_passes_and_touches_nothing_else(run, port, left_as_it_was):
    result = run_by_connection(run, url(port))
    assert_every_query_was_audited(result)
    assert result.platform.settings["deployment"] == "server"
    assert "s3cret" not in result.model_dump_json()


@pytest.mark.slow
def test_our_database_is_dropped_after_a_query_that_hangs(port, left_as_it_was, tmp_path):
    with Worker(TARGET, Setup(tmp_path / "engine", url=url(port)), tmp_path / "log", time_limit=0.5) as worker:
        worker.load(data.NUMBERS, data.write_tables(tmp_path)[data.NUMBERS])
        with pytest.raises(BenchgateError, match="QUERY_TIMEOUT"):
            worker.answer(data.ENDLESS)


def refusal(address, tmp_path):
    with pytest.raises(PlatformError) as refused:
        Worker(TARGET, Setup(tmp_path / "engine", url=address), tmp_path / "log", time_limit=60)
    assert "s3cret" not in json.dumps(refused.value.as_dict()) + (tmp_path / "log").read_text()
    return refused.value


@pytest.mark.parametrize(
    ("login", "advice"), [({"password": "s3cret but wrong"}, "connection add"), ({"user": "reader"}, "GRANT")]
)
@pytest.mark.slow
def test_a_refused_login_gives_the_next_step_and_not_the_password(login, advice, port, tmp_path):
    error = refusal(url(port, **login), tmp_path)
    assert error.code == "PLATFORM_LOGIN_REFUSED"
    assert advice in error.action


def test_a_closed_port_is_unreachable(tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        closed = held.getsockname()[1]
        error = refusal(url(closed), tmp_path)
    assert error.code == "PLATFORM_UNREACHABLE"
    assert f"127.0.0.1:{closed}" in error.message


def test_a_server_needs_only_the_client(monkeypatch):
    monkeypatch.setattr(ClickHouse, "packages", ("clickhouse-connect", "an-absent-chdb"))
    ClickHouse.check_installed(url(1))
    with pytest.raises(
        PlatformError, match=r"PLATFORM_NOT_INSTALLED.*(setup'? clickhouse|pip install clickhouse-connect chdb)"
    ):
        ClickHouse.check_installed()


@pytest.mark.parametrize(
    ("address", "interface", "number"),
    [
        ("clickhouse://host", "http", 8123),
        ("clickhouses://host", "https", 8443),
        ("clickhouse://host:8443/default", "https", 8443),
        ("https://host:9999", "https", 9999),
    ],
)
def test_the_scheme_or_a_usual_secure_port_chooses_tls(address, interface, number):
    server = server_arguments(address)
    assert (server["interface"], server["port"], server["username"]) == (interface, number, "default")


@pytest.mark.parametrize("address", ["clickhouse://", "clickhouse://host?secure=true", "clickhouse://me:s3cret/x@host"])
def test_a_url_that_would_be_misread_is_refused(address):
    with pytest.raises(ClientError, match="VALIDATION_INVALID_CONNECTION"):
        server_arguments(address)


@pytest.mark.slow
class TestOverHttp(EngineContract):
    platform = "clickhouse"
    real_data = True

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def front(cls, port):
        cls.url = url(port)


@needs_a_real_server
class TestRealServer(EngineContract):
    platform = "clickhouse"
    real_data = True
    url = REAL_URL


@needs_a_real_server
def test_tpch_passes_every_gate_on_a_real_server(run):
    assert_every_query_was_audited(run_by_connection(run, REAL_URL))


@pytest.mark.slow
def test_the_advised_grants_name_their_privileges_and_clickhouse_can_parse_them(port):
    with closing(clickhouse_connect.get_client(**server_arguments(url(port)))) as client:
        parsed = [client.command("select formatQuery(%s)", [sql]) for sql in grants("ann@shop").split(";")]
    assert "GRANT ALL" not in str(parsed) and "system.processes TO `ann@shop`" in parsed[1]


@pytest.mark.slow
def test_the_advised_grants_are_enough(tmp_path):
    require_installed("clickhouse")
    advised = [sql.strip().removesuffix(" TO ann") for sql in grants("ann").split(";")]
    [file] = data.write_parts(data.STOCK, [data.ITEM_ROWS], tmp_path)
    changes = (Delete("stock", ("i_sample",), "select i_sample from changes"), Insert("stock", "select 1, 1, 1"))
    with front_in(tmp_path, advised) as port:
        with closing(ClickHouse(Setup(tmp_path, url=url(port)))) as engine:
            engine.describe()
            engine.load(data.STOCK, [file])
            engine.loader.refresh(Refresh("RF", (), 6, (Staged(data.CHANGES, file),), changes))
            assert engine.loader.execute("select * from stock").num_rows == 1 and engine.stored_bytes() > 0
            with pytest.raises(Exception, match="ACCESS_DENIED"):
                engine.control.command("create database theirs")
        with closing(ClickHouse(Setup(tmp_path, url=url(port, "cloud")))) as engine:
            assert engine.nodes == 3


@pytest.mark.slow
def test_a_load_balancer_over_separate_servers_is_refused_before_anything_is_made(port, left_as_it_was, tmp_path):
    assert refusal(url(port, user="balanced"), tmp_path).code == "PLATFORM_STORAGE_NOT_SHARED"


@pytest.mark.parametrize(
    ("user", "said"), [("tester", None), ("stubborn", "cant_cancel"), ("blind", "system.processes")]
)
@pytest.mark.slow
def test_a_query_that_cannot_be_killed_is_reported(user, said, port, tmp_path):
    Worker(TARGET, Setup(tmp_path / "engine", url=url(port, user)), tmp_path / "log", time_limit=60).close()
    log = (tmp_path / "log").read_text()
    assert ("may still be running" in log and said in log) if said else "may still be running" not in log


@pytest.mark.slow
def test_in_the_cloud_every_replica_is_counted_and_told_to_kill(port, tmp_path):
    with Worker(TARGET, Setup(tmp_path / "engine", url=url(port, "cloud")), tmp_path / "log", time_limit=60) as worker:
        assert worker.info.nodes == 3
    assert "the other nodes were not reached" in (tmp_path / "log").read_text()  # the front has no cluster
