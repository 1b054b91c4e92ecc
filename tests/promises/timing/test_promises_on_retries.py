"""A request that fails is never sent again inside a timing. Each driver here is the real one."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest
from clickhouse_front import front_in, url
from faulty_front import BUSY, Front, serving

from benchgate.contracts.errors import ExecutionError
from benchgate.contracts.storage import StoredTable
from benchgate.contracts.workload import Stream
from benchgate.platforms.clickhouse import ClickHouse
from benchgate.platforms.contract import data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.spark import Spark
from benchgate.platforms.trino import Trino
from benchgate.platforms.worker import Worker
from benchgate.platforms.worker.clock import Clock
from benchgate.runtime.jobs.buckets import reaching
from benchgate.storage.bucket_url import parse_bucket
from benchgate.storage.names import plugins
from benchgate.storage.object_store import upload

CLOSED = b""
CLOSED_WHILE_RUNNING = b'HTTP/1.1 200 OK\r\nX-ClickHouse-Progress: {"read_rows":"1"}\r\n'
QUERY = data.query("select 424242424")


def timed(engine):
    return Clock(engine).run([[Stream(0, (QUERY,))]])[0].answers[0].num_rows


def assert_fails_after_one_attempt(engine, front, sign, fault):
    front.fail(sign, fault)
    with pytest.raises(ExecutionError, match="QUERY_FAILED") as failed:
        timed(engine)
    assert front.seen == 1
    assert ("too busy" if fault in BUSY else "connection to the engine was lost") in failed.value.likely_cause
    assert timed(engine) == 1


class Coordinator(BaseHTTPRequestHandler):
    """Speaks Trino's protocol, and gives every statement one row on a second page."""

    def do_POST(self):
        self.server.statements.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.reply(nextUri=f"http://{self.headers['Host']}/v1/statement/executing/1")

    def do_GET(self):
        text = {"type": "varchar", "typeSignature": {"rawType": "varchar", "arguments": [{"kind": "LONG", "value": 9}]}}
        self.reply(columns=[{"name": name, **text} for name in "ab"], data=[["iceberg", "iceberg"]])

    def do_DELETE(self):
        self.send_response_only(204)
        self.end_headers()

    def reply(self, **page):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps({"id": "1", "infoUri": "", "stats": {}, **page}).encode())


@pytest.fixture
def trino(tmp_path):
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), Coordinator)) as coordinator:
        coordinator.statements = []
        with serving(Front(coordinator.server_port)) as front:
            yield Trino(Setup(tmp_path, url=f"trino://me@127.0.0.1:{front.port}/iceberg")), front, coordinator


@pytest.mark.parametrize("sign", ["424242424", "GET /v1/statement/executing"])
def test_102_trinos_client_repeats_neither_a_statement_nor_the_request_for_a_page(trino, sign):
    for fault in (*BUSY, CLOSED):
        assert_fails_after_one_attempt(*trino[:2], sign, fault)


@pytest.mark.parametrize(("idle_seconds", "opened"), [(10**6, 0), (0, 2)])
def test_102_trinos_client_does_not_rely_on_a_connection_that_was_idle(trino, monkeypatch, idle_seconds, opened):
    engine, front, _ = trino
    monkeypatch.setattr("benchgate.platforms.trino.connection.IDLE_SECONDS", idle_seconds)
    before = front.connections
    engine.loader.execute("select 1")
    assert front.connections - before == opened


def test_102_a_busy_gateway_does_not_make_trino_keep_our_schema(trino):
    engine, front, coordinator = trino
    front.fail("drop schema", 503)
    engine.close()
    assert coordinator.statements[-1].startswith("drop schema")


def test_102_clickhouses_client_repeats_no_query_nor_those_that_open_a_session(tmp_path):
    require_installed("clickhouse")
    with front_in(tmp_path) as port, serving(Front(port)) as front:
        setup = Setup(tmp_path, url=url(front.port))
        with closing(ClickHouse(setup)) as engine:
            for fault in (*BUSY, CLOSED, CLOSED_WHILE_RUNNING):
                assert_fails_after_one_attempt(engine, front, "424242424", fault)
            front.fail("version()", CLOSED)
            with pytest.raises(Exception, match="connection was closed"):
                engine.session()
            assert front.seen == 1


@pytest.fixture
def connect_server():
    """It takes settings as a Spark Connect server does, and ends every statement with its `status`."""
    grpc = pytest.importorskip("grpc")
    from pyspark.sql.connect.proto import base_pb2, base_pb2_grpc

    class Failing(base_pb2_grpc.SparkConnectServiceServicer):
        def __init__(self):
            self.attempts, self.sessions, self.status = 0, set(), "UNAVAILABLE"

        def Config(self, request, context):
            self.sessions.add(request.session_id)
            pairs = [{"key": key, "value": "0"} for key in request.operation.get.keys]
            pairs += request.operation.get_with_default.pairs
            return base_pb2.ConfigResponse(session_id=request.session_id, pairs=pairs)

        def ExecutePlan(self, request, context):
            self.attempts += 1
            context.abort(grpc.StatusCode[self.status if self.attempts == 1 else "ABORTED"], "by the test")

        ReattachExecute = ExecutePlan

    server, service = grpc.server(ThreadPoolExecutor(2)), Failing()
    base_pb2_grpc.add_SparkConnectServiceServicer_to_server(service, server)
    service.url = f"sc://127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield service
    server.stop(0).wait()


@pytest.mark.parametrize("status", ["UNAVAILABLE", "DEADLINE_EXCEEDED"])
def test_102_spark_connects_client_neither_repeats_a_statement_nor_attaches_again(connect_server, tmp_path, status):
    connect_server.status = status
    with pytest.raises(Exception, match="by the test"):
        Spark(Setup(tmp_path, url=connect_server.url))
    assert connect_server.attempts == 1


def test_89_a_spark_session_that_the_url_names_gets_no_setting_of_ours(connect_server, tmp_path):
    theirs = str(uuid4())
    with pytest.raises(Exception, match="by the test"):
        Spark(Setup(tmp_path, url=f"{connect_server.url}/;session_id={theirs}"))
    assert len(connect_server.sessions) == 1 and theirs not in connect_server.sessions


@pytest.mark.slow
@pytest.mark.parametrize(("platform", "attempts"), [("clickhouse", 1), ("polars", 2)])
def test_102_an_engine_does_not_wait_for_s3_when_it_says_slow_down(s3, tmp_path, platform, attempts):
    """After any error Polars makes a new client and asks again at once. No setting stops that."""
    require_installed(platform)
    [file] = data.write_parts(data.ITEMS, [data.ITEM_ROWS], tmp_path)
    query = data.query("select sum(i_price) as total from items")
    with serving(Front(s3.port)) as front:
        bucket = parse_bucket(s3.url(port=front.port))
        remote = upload(file, f"{bucket.uri}/items/0.parquet", bucket.store).uri
        setup = reaching(Setup(tmp_path / "engine"), bucket.store, bucket / "work")
        with Worker(plugins.find("platform", platform).value, setup, tmp_path / "log", 120) as engine:
            engine.attach(data.ITEMS, StoredTable("parquet", f"{bucket.uri}/items", (remote,)))
            assert engine.answer(query)[0].column(0).to_pylist() == [21]
            front.fail(f"GET /{remote.removeprefix('s3://')}", 503, attempts)
            with pytest.raises(ExecutionError, match="QUERY_FAILED") as failed:
                engine.answer(query)
    assert "second attempt" in failed.value.likely_cause, failed.value.message
