"""Trino. A node is slow to start, so the slow tests share one, which they reach as a user's cluster."""

import socket
import ssl
import threading
from base64 import b64encode
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from helpers import cli_json, eventually, workers_in

from benchgate.contracts.errors import BenchgateError, PlatformError
from benchgate.contracts.storage import StoredTable
from benchgate.gates.load.table_formats import table_in, write_table
from benchgate.platforms.contract import EngineContract, data, require_installed
from benchgate.platforms.contract.real_data import REAL, REAL_ROWS, comparable
from benchgate.platforms.engine import Setup
from benchgate.platforms.failures import diagnose
from benchgate.platforms.trino import Trino
from benchgate.platforms.trino.connection import Login
from benchgate.platforms.trino.node import Node, find_installation
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.storage.bucket_url import parse_bucket
from benchgate.storage.object_store import upload

CATALOGS = "?hive=hive&delta=delta_lake"
exhaustive = pytest.mark.exhaustive


@pytest.fixture(scope="module")
def quick_trino(quick_jvms):
    require_installed("trino")


@pytest.fixture(scope="module")
def node(quick_trino, s3, tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    node = Node(Setup(folder, {"memory_limit": "3gb", "threads": "3"}, object_store=parse_bucket(s3.url()).store))
    yield node
    node.server.close()


@pytest.fixture(scope="module")
def url(node):
    return f"trino://{node.login.user}@127.0.0.1:{node.login.port}/iceberg"


@pytest.fixture
def open_trino(tmp_path):
    def opened(url, **more):
        (tmp_path / "engine").mkdir(exist_ok=True)
        return Trino(Setup(tmp_path / "engine", url=url, **more))

    return opened


def rows_of(engine, sql):
    return list(zip(*(column.to_pylist() for column in engine.session().execute(sql).columns), strict=True))


def schemas(node):
    return node.login.connect("none", {}).cursor().execute("show schemas").fetchall()


class TrinoContract(EngineContract):
    platform = "trino"
    profiles = real_data = True


@pytest.mark.slow
class TestCluster(TrinoContract):
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def connected(cls, url):
        cls.url = url + CATALOGS

    # Each of these loads the tables again, or runs dozens of statements. The private node's suite has them.
    test_refreshes_in_place_change_exactly_their_rows = None
    test_every_query_in_place_reads_the_files = None
    test_a_repeated_query_is_run_again = None
    test_streams_run_while_another_is_busy = None
    test_work_happens_on_the_clock_within_the_time_limit_and_the_thread_cap = None
    test_a_hungry_query_fails_or_spills_within_the_memory_limit = None


@pytest.mark.slow
@exhaustive
@pytest.mark.usefixtures("quick_trino")
class TestPrivateNode(TrinoContract):
    least_memory = "1536mb"


del TrinoContract


@pytest.mark.slow
def test_the_node_is_on_loopback_admits_no_stranger_and_writes_no_key(node, s3, open_trino):
    [java] = psutil.Process(node.server.process.pid).children()
    addresses = {each.laddr.ip for each in java.net_connections() if each.status == psutil.CONN_LISTEN}
    assert {address.removeprefix("::ffff:") for address in addresses} == {"127.0.0.1"}
    written = " ".join([*java.cmdline(), *(file.read_text() for file in node.server.folder.rglob("*.properties"))])
    assert "s3.endpoint" in written and not any(key in written for key in parse_bucket(s3.url()).store.secrets)
    with pytest.raises(PlatformError, match="PLATFORM_LOGIN_REFUSED"):
        open_trino(f"trino://stranger@127.0.0.1:{node.login.port}/iceberg")


@pytest.mark.slow
def test_mistakes_get_their_own_causes(url, open_trino):
    with pytest.raises(BenchgateError, match=r"no catalog lake .* It has: .*iceberg"):
        open_trino(url.replace("/iceberg", "/lake"))
    engine = open_trino(url)
    with pytest.raises(BenchgateError, match=r"Add \?hive=CATALOG"):
        engine.attach(data.ITEMS, StoredTable("parquet", "/nowhere", ()))
    causes = {
        "select no_such_function(1)": "calls a function",
        "select no_such_column": "table or column",
        "select date '2026-01-01' + 'a'": "for these arguments",
        "set session no_such_property = 1": "refuses a setting",
    }
    for sql, cause in causes.items():
        with pytest.raises(Exception, match="USER_ERROR") as failed:
            engine.loader.execute(sql)
        assert cause in diagnose(failed.value).likely_cause, failed.value
    engine.close()


@pytest.mark.slow
def test_with_no_hive_catalog_rows_are_sent_and_only_our_schema_is_dropped(node, url, open_trino, tmp_path):
    node.login.connect("none", {}).cursor().execute("create schema if not exists theirs").fetchall()
    before, engine = schemas(node), open_trino(f"{url}/theirs")
    engine.load(REAL, data.write_parts(REAL, [REAL_ROWS], tmp_path))
    for sql in Trino.table_script(replace(REAL, name="scripted"), REAL_ROWS):
        engine.loader.command(sql)
    for name in (REAL.sql_name, "scripted"):
        assert comparable(REAL, rows_of(engine, f"select * from {name}")) == comparable(REAL, REAL_ROWS)
    [[ours]] = [schema for schema in schemas(node) if schema not in before]
    assert ours.startswith("theirs_benchgate_") and engine.stored_bytes() > 0
    engine.close()
    assert schemas(node) == before and ["theirs"] in before


@pytest.mark.slow
def test_tables_in_place_outlast_our_schema_on_disk_and_on_s3(node, url, open_trino, bucket, tmp_path):
    before, engine = schemas(node), open_trino(url + CATALOGS, object_store=bucket.store)
    [file] = data.write_parts(data.ITEMS, [data.ITEM_ROWS], tmp_path)
    for format in ("delta", "iceberg"):
        write_table(format, data.ITEMS, [file], tmp_path / "lake" / format)
        engine.attach(replace(data.ITEMS, name=format), table_in(format, tmp_path / "lake" / format))
    files = set((tmp_path / "lake").rglob("*"))
    remote = upload(file, f"{bucket.uri}/items/0.parquet", bucket.store).uri
    engine.attach(replace(data.ITEMS, name="parquet"), StoredTable("parquet", f"{bucket.uri}/items", (remote,)))
    engine.load(data.ITEMS, [remote])
    for name in ("delta", "iceberg", "parquet", "items"):
        assert sorted(rows_of(engine, f"select * from {name}")) == data.ITEM_ROWS
    engine.close()
    assert schemas(node) == before and set((tmp_path / "lake").rglob("*")) == files


@pytest.mark.slow
def test_a_table_that_is_registered_just_before_the_drop_keeps_its_files(url, open_trino, tmp_path):
    engine, folder = open_trino(url), tmp_path / "lake"
    write_table("iceberg", data.ITEMS, data.write_parts(data.ITEMS, [data.ITEM_ROWS], tmp_path), folder)
    files, held_back = set(folder.rglob("*")), []
    engine.schema.attach(held_back.append, data.ITEMS, table_in("iceberg", folder))

    def overtaken(sql):
        if sql.startswith("drop schema"):
            engine.loader.rows(*held_back)
        return engine.loader.rows(sql)

    with pytest.raises(Exception, match="SCHEMA_NOT_EMPTY"):
        engine.schema.drop(overtaken)
    assert engine.describe().settings["retry_policy"] == "NONE"
    engine.close()
    assert set(folder.rglob("*")) == files


@pytest.mark.slow
def test_a_run_on_a_cluster_passes_every_gate_and_leaves_nothing(run, node, url):
    before = schemas(node)
    cli_json("connection", "add", "trino", "--replace", input=url + CATALOGS)
    result = run(platform="trino", connection="trino", queries=[8], phases=["power"])
    assert result.status == "trial", result.error
    assert {"RF1", "RF2"} <= {sample.query for sample in result.samples}
    assert result.resources.storage_bytes > 0 and schemas(node) == before


@pytest.mark.slow
@exhaustive
@pytest.mark.parametrize("storage", ["native", "parquet", "delta", "iceberg"])
def test_a_private_node_reads_s3_and_nothing_stays(quick_trino, run, home, s3, storage):
    cli_json("connection", "add", "bucket", "--replace", input=s3.url())
    result = run(platform="trino", data="bucket", storage=storage, phases=["power"])
    assert result.status == "trial", result.error
    eventually(lambda: not workers_in(home))


@pytest.mark.slow
@exhaustive
@pytest.mark.parametrize(("storage", "refreshes"), [("delta", set()), ("iceberg", {"RF1", "RF2"})])
def test_a_private_node_reads_tables_on_a_disk(quick_trino, run, storage, refreshes):
    result = run(platform="trino", storage=storage, queries=[6], phases=["power"])
    assert {sample.query for sample in result.samples} == {"Q6", *refreshes}, result.error


def test_delta_is_refreshed_only_on_an_object_store():
    request = {"platform": "trino", "storage": "delta"}
    assert not make_plan(request).refreshes
    assert make_plan(request | {"data": "bucket"}).refreshes
    assert make_plan(request | {"storage": "iceberg"}).refreshes


@pytest.mark.slow
@exhaustive
def test_a_private_node_finds_its_tables_after_a_restart(quick_trino, run):
    result = run(platform="trino", queries=[6], phases=["power"], cold=True)
    assert [sample.query for sample in result.samples if sample.phase == "cold"] == ["Q6"], result.error


@pytest.mark.slow
@exhaustive
@pytest.mark.parametrize("benchmark", ["tpch", "ssb"])
@pytest.mark.usefixtures("shared_data")
def test_it_qualifies_at_scale_1(run, benchmark):
    require_installed("trino")
    result = run(platform="trino", benchmark=benchmark, scale_factor=1, iterations=3, phases=["power"])
    assert result.status == "qualified", result.error


@pytest.mark.parametrize(
    ("url", "settings", "code"),
    [
        ("trino://me:open-sesame@127.0.0.1:{}/lake", {}, "PLATFORM_UNREACHABLE"),
        ("trino://me:open-sesame@127.0.0.1:{}", {}, "VALIDATION_INVALID_CONNECTION"),
        ("trino://me@127.0.0.1:{}/lake?password=open-sesame", {}, "VALIDATION_INVALID_CONNECTION"),
        ("", {"memory_limit": "1gb"}, "VALIDATION_INVALID_SETTINGS"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(open_trino, url, settings, code):
    with socket.socket() as closed, pytest.raises(BenchgateError) as refused:
        closed.bind(("127.0.0.1", 0))
        open_trino(url.format(closed.getsockname()[1]) or None, settings=settings)
    assert refused.value.code == code and "sesame" not in str(refused.value.as_dict())


def self_signed(file):
    from datetime import datetime
    from ipaddress import ip_address

    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=trino")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2000, 1, 1), datetime(2200, 1, 1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(certificate.public_bytes(pem) + secret)
    return file


def test_a_password_goes_only_over_tls_to_a_trusted_server(open_trino, tmp_path):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            logins.append(self.headers["Authorization"])
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_error(401)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate := self_signed(tmp_path / "trino.pem"))
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"trino://me:p%40ss@127.0.0.1:{server.server_port}/lake"
        with pytest.raises(PlatformError, match=r"PLATFORM_UNREACHABLE.*CERTIFICATE_VERIFY_FAILED"):
            open_trino(url)
        assert not logins
        with pytest.raises(PlatformError, match="PLATFORM_LOGIN_REFUSED"):
            open_trino(f"{url}?verify={certificate}")
        server.shutdown()
    assert set(logins) == {f"Basic {b64encode(b'me:p@ss').decode()}"}
    assert (Login.of("trinos://me@host/lake").port, Login.of("trino://me@host/lake").port) == (443, 8080)


@pytest.mark.parametrize(
    ("jar", "present", "absent"),
    [
        ("trino-spi-434.jar", ["GCLockerRetry"], ["incubator.vector", "max-error-retries"]),
        ("trino-spi-450.jar", ["KeepPinned", "incubator.vector", "max-error-retries"], ["GCLockerRetry"]),
        ("io.trino_trino-spi-481.jar", ["incubator.vector", "fs.hadoop.enabled=true"], ["GCLocker", "KeepPinned"]),
    ],
)
def test_a_node_is_configured_for_its_release(jar, present, absent, tmp_path, monkeypatch):
    for folder in ("plugin/iceberg", "lib", "bin", "engine"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "lib" / jar).touch()
    for name in ("trino-server", "java"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\n{{ echo "$@"; cat etc/catalog/*; }} > "{tmp_path}/seen"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    store = parse_bucket("s3://key:secret@lake/x?endpoint=http://127.0.0.1:1&region=us-east-1").store
    with pytest.raises(PlatformError, match="PLATFORM_START_FAILED"):
        Node(Setup(tmp_path / "engine", object_store=store))
    seen = (tmp_path / "seen").read_text()
    assert [each for each in (*present, *absent) if each in seen] == present


def test_the_server_and_its_own_java_are_found_through_a_link(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    Trino.check_installed("trino://me@host/lake")
    with pytest.raises(PlatformError, match=r"PLATFORM_NOT_INSTALLED.*micromamba create .* trino-server"):
        Trino.check_installed()
    prefix = Path(tmp_path, "prefix").resolve()
    (prefix / "opt/trino-server/plugin/iceberg").mkdir(parents=True)
    (prefix / "bin").mkdir()
    for name in ("trino-server", "java"):
        (prefix / "bin" / name).touch(0o755)
    (tmp_path / "trino-server").symlink_to(prefix / "bin/trino-server")
    assert find_installation() == (prefix / "opt/trino-server", prefix / "bin/java")
