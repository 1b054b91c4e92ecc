"""Rows 142 to 146: a pull reads one snapshot, changes nothing, checks its copy, and gives a workload that runs."""

import json
import signal
import subprocess
import sys
import tomllib
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from clickhouse_front import PASSWORD as CLICKHOUSE_PASSWORD
from helpers import cli, cli_json
from pooler import rows, start_pgbouncer, unused_port
from shops import PASSWORD, SHOPS

from benchgate.contracts.errors import BenchgateError
from benchgate.runtime.failures import structured
from benchgate.storage.scratch_duckdb import scratch_duckdb
from benchgate.workloads.pull import open_source, pull

pytestmark = pytest.mark.slow

FILES = ["duckdb", "sqlite"]
SERVERS = ["postgresql", "mysql", pytest.param("mariadb", marks=pytest.mark.exhaustive), "clickhouse"]
NOTES = ["\ufeffmark", None, "", 'two\r\nlines, "quoted" \\N', "\\.", "NULL", None]
DASHBOARD = [
    "select status, count(*) as n, sum(total) as spent from orders where customer_id < {} group by status",
    "select mood, count(*) as n from paid join customers c on c.id = customer_id where total > {} group by mood",
    "select id, attributes, price, photo from products where id <= {} order by id",
]

PERFORMANCE_TABLES = ("summary_by_digest", "history", "history_long")
EMPTY_THE_LOG = {
    "postgresql": "select pg_stat_statements_reset()",
    "clickhouse": "system flush logs;\ntruncate table if exists system.query_log",
    **dict.fromkeys(
        ("mysql", "mariadb"),
        ";".join(f"truncate performance_schema.events_statements_{name}" for name in PERFORMANCE_TABLES),
    ),
}


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    started = {}
    with ExitStack() as stack:

        def shop(name):
            if name not in started:
                started[name] = stack.enter_context(SHOPS[name](tmp_path_factory.mktemp(name)))
            return started[name]

        yield shop


@pytest.fixture
def source(shops):
    """What --from takes for a shop, whose log then holds no query of an earlier test."""
    stored = []

    def source(name):
        if isinstance(origin := shops(name).origin, Path):
            return origin
        if name in EMPTY_THE_LOG:
            shops(name).run(EMPTY_THE_LOG[name])
        cli_json("connection", "add", "production", "--replace", input=origin)
        stored.append(name)
        return "production"

    yield source
    if stored:
        cli_json("connection", "remove", "production")


def pulled(folder, origin, *tables, announce=print, report=print):
    return pull(folder, origin, tables, None, 20, announce, report)


def read(folder, table):
    [file] = [each for each in (folder / "data").iterdir() if each.stem in (table, f"public.{table}", f"main.{table}")]
    return pq.read_table(file)


def selling(shop):
    """Adds an order and its item whenever a pull reports progress."""
    numbers = count(10_000)

    def sell(*_):
        number = next(numbers)
        shop.run(f"insert into orders (id, customer_id, placed) values ({number}, 1, '2024-06-01 00:00:00')")
        shop.run(f"insert into items values ({number}, 1, 1, 1)")

    return sell


def take_back(shop):
    shop.run("delete from items where order_id >= 10000")
    shop.run("delete from orders where id >= 10000")


@pytest.mark.parametrize("name", [*SERVERS[:3], "sqlite"])
def test_142_all_tables_are_as_of_one_moment_while_another_session_writes(shops, tmp_path, name):
    shop, sell = shops(name), selling(shops(name))
    try:
        pulled(
            tmp_path / "shop",
            shop.origin,
            "items",
            "customers",
            "orders" if name != "postgresql" else "public.orders",
            announce=sell,
            report=lambda detail, _: detail in ("items", "customers") and sell(),
        )
        pulled(tmp_path / "later", shop.origin, "items")
    finally:
        take_back(shop)
    assert (len(read(tmp_path / "shop", "orders")), len(read(tmp_path / "shop", "items"))) == (2000, 4000)
    assert len(read(tmp_path / "later", "items")) > 4002


def test_142_clickhouse_has_no_snapshot_so_a_busy_table_is_checked_in_one_query_and_named(shops, tmp_path, monkeypatch):
    from benchgate.workloads.pull.clickhouse import ClickHouse

    shop, write, sell = shops("clickhouse"), ClickHouse.write, selling(shops("clickhouse"))
    quiet = pulled(tmp_path / "quiet", shop.origin, "orders", "customers")
    assert any("no snapshot across tables" in note and "still the same" in note for note in quiet.notes)
    monkeypatch.setattr(ClickHouse, "write", lambda *arguments: (sell(), write(*arguments), sell()))
    try:
        busy = pulled(tmp_path / "busy", shop.origin, "orders", "customers")
    finally:
        take_back(shop)
    orders = read(tmp_path / "busy", "orders")
    assert len(orders) == busy.tables[0].rows > 2000
    assert orders.column_names == read(tmp_path / "quiet", "orders").column_names
    assert any(note.endswith("may not match the others: orders.") for note in busy.notes)


def test_142_through_a_pooler_it_is_one_snapshot_and_no_setting_stays(shops, tmp_path):
    shop = shops("postgresql")
    port = urlsplit(shop.origin).port
    url = shop.origin.replace(f":{port}/", f":{unused_port()}/")
    state = "select array(select name || setting from pg_settings), (select count(*) from pg_prepared_statements)"
    with closing(start_pgbouncer(tmp_path / "pooler", port, url, 1)):
        before = rows(url, state)
        try:
            pulled(tmp_path / "shop", url, "items", "public.orders", announce=selling(shop))
        finally:
            take_back(shop)
        assert rows(url, state) == before
    assert (len(read(tmp_path / "shop", "orders")), len(read(tmp_path / "shop", "items"))) == (2000, 4000)


def test_143_the_session_cannot_write_even_if_the_login_could(shops, tmp_path):
    shops("postgresql").run("grant insert on notes to reader")
    shops("mysql").run("grant insert on shop.notes to reader@localhost")
    for name in ("postgresql", "mysql", *FILES):
        table = "pulled.notes" if name == "duckdb" else "notes"
        with closing(open_source(shops(name).origin, scratch_duckdb(tmp_path))) as session:
            with pytest.raises(BenchgateError, match=r"(?i)read.?only"):
                session.rows(f"insert into {table} values ('written')")
            assert session.rows(f"select count(*) from {table}") == [(len(NOTES),)]


def test_143_it_holds_only_the_locks_of_a_dump(shops, tmp_path):
    ours = "from pg_locks join pg_stat_activity using (pid) where usename = 'reader' and locktype = 'relation'"
    shop, seen = shops("postgresql"), set()
    pulled(tmp_path / "a", shop.origin, "notes", report=lambda *_: seen.update(shop.run(f"select mode {ours}")))
    assert seen == {("AccessShareLock",)}
    assert shop.run(f"select mode {ours}") == []

    def alter_the_table_that_is_done(detail, _):
        if detail == "items":
            shops("mysql").run("set lock_wait_timeout = 5; alter table notes comment 'altered'")

    pulled(tmp_path / "b", shops("mysql").origin, "notes", "items", report=alter_the_table_that_is_done)
    assert "altered" in shops("mysql").run("show create table notes")[0][1]


@pytest.mark.parametrize("name", FILES)
def test_143_a_file_stays_as_it_was_with_nothing_beside_it(shops, tmp_path, name):
    file = shops(name).origin
    before = file.read_bytes(), file.stat().st_mtime_ns, list(file.parent.iterdir())
    pulled(tmp_path / "shop", file)
    assert (file.read_bytes(), file.stat().st_mtime_ns, list(file.parent.iterdir())) == before


def changed(column, change):
    def fault(table):
        at = table.column_names.index(column)
        values = table[column].to_pylist()
        values[0] = change(values[0])
        return table.set_column(at, column, pa.array(values, table[column].type))

    return fault


FAULTS = {
    "the number of rows": lambda table: table.slice(1),
    "the number of values in status": changed("status", lambda _: None),
    "the total length of status": changed("status", lambda text: text[:-1]),
    "the checksum of customer_id": changed("customer_id", lambda number: number + 1),
    "the checksum of total": changed("total", lambda number: -number),
    "the checksum of placed": changed("placed", lambda at: at + timedelta(microseconds=1)),
}


@pytest.mark.parametrize("name", [*SERVERS, *FILES])
def test_144_a_copy_that_differs_from_the_source_leaves_no_folder(shops, tmp_path, monkeypatch, name):
    origin = shops(name).origin
    with closing(open_source(origin, scratch_duckdb(tmp_path))) as session:
        kind, write = type(session), type(session).write
    for what, fault in FAULTS.items():
        if name == "sqlite" and "placed" in what:  # which is text there
            continue

        def faulty(self, table, file, advance, fault=fault):
            write(self, table, file, advance)
            pq.write_table(fault(pq.read_table(file)), file)

        monkeypatch.setattr(kind, "write", faulty)
        with pytest.raises(BenchgateError, match=f"PULL_CHECK_FAILED.*{what} is"):
            pulled(
                tmp_path / "shop", origin, {"postgresql": "public.orders", "duckdb": "main.orders"}.get(name, "orders")
            )
        assert list(tmp_path.iterdir()) == []


def test_144_a_lost_connection_fails_the_pull(shops, tmp_path, monkeypatch):
    from benchgate.workloads.pull import postgresql

    shop = shops("postgresql")
    shop.run(
        "create table long as select repeat('x', 100000) from generate_series(1, 900); grant select on long to reader"
    )
    monkeypatch.setattr(postgresql, "BLOCK_BYTES", 10**6)
    end = "select pg_terminate_backend(pid) from pg_stat_activity where usename = 'reader'"
    try:
        with pytest.raises(BenchgateError, match=r"PULL_FAILED: Copying public\.long"):
            pulled(tmp_path / "shop", shop.origin, "long", report=lambda _, done: done and shop.run(end))
    finally:
        shop.run("drop table long")
    assert list(tmp_path.iterdir()) == []


IN_A_PROCESS = """
import os, re, sys
from pathlib import Path
from benchgate.workloads.pull import pull
origin = sys.argv[2] if "://" in sys.argv[2] else Path(sys.argv[2])
pull(Path(sys.argv[1]), origin, sys.argv[3:], None, 20, str, lambda detail, done: {})
print(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1])
"""


def test_145_a_killed_pull_leaves_nothing_that_passes_for_a_workload(shops, tmp_path):
    program = IN_A_PROCESS.format("detail == 'keys' and os.kill(os.getpid(), 9)")
    killed = subprocess.run([sys.executable, "-P", "-c", program, tmp_path / "out" / "shop", shops("duckdb").origin])
    [left] = (tmp_path / "out").iterdir()
    assert (killed.returncode, left.name[:16]) == (-signal.SIGKILL, "shop.unfinished-")
    assert list(left.rglob("*.parquet"))
    assert cli_json("workload", "check", left, exit_code=2)["error"]
    assert pulled(tmp_path / "out" / "shop", shops("duckdb").origin).tables


@pytest.mark.parametrize("name", ["postgresql", "mysql", "clickhouse", "sqlite"])
def test_145_a_full_disk_is_named_and_the_draft_goes(shops, tmp_path, name):
    def fill_the_disk(_):
        [file] = tmp_path.rglob("items.parquet")
        file.unlink()
        file.symlink_to("/dev/full")

    with pytest.raises((OSError, BenchgateError)) as failure:
        pulled(tmp_path / "shop", shops(name).origin, "items", announce=fill_the_disk)
    assert list(tmp_path.iterdir()) == []
    assert structured(failure.value, tmp_path / "log").code == "DISK_FULL"


def test_145_a_folder_that_appears_meanwhile_is_not_overwritten(shops, tmp_path):
    def appear(_):
        (tmp_path / "shop").mkdir()
        (tmp_path / "shop" / "schema.sql").write_text("mine")

    with pytest.raises(BenchgateError, match="overwrites nothing"):
        pulled(tmp_path / "shop", shops("sqlite").origin, "notes", announce=appear)
    assert [each.read_text() for each in tmp_path.rglob("*") if each.is_file()] == ["mine"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_145_a_table_larger_than_the_memory_that_it_takes_is_streamed(shops, tmp_path):
    shop = shops("postgresql")
    shop.run(
        "create table wide as select repeat('x', 1000000) from generate_series(1, 800); grant select on wide to reader"
    )
    try:
        command = [sys.executable, "-P", "-c", IN_A_PROCESS.format("0"), tmp_path / "shop", shop.origin, "wide"]
        peak_kilobytes = int(subprocess.check_output(command))
    finally:
        shop.run("drop table wide")
    assert peak_kilobytes < 700_000


@pytest.mark.parametrize("name", [*SERVERS, *FILES])
def test_146_the_folder_holds_the_sources_values_and_no_secret(source, tmp_path, name):
    folder = tmp_path / "shop"
    finished = cli("workload", "pull", folder, "--from", source(name))
    assert finished.returncode == 0, finished.stderr
    said = finished.stderr + finished.stdout
    assert 0 <= said.index("Pulling 1") < said.index("pull items") and said.count("holds a copy of your data") == 1
    for text in (said.encode(), *(each.read_bytes() for each in folder.rglob("*") if each.is_file())):
        assert PASSWORD.encode() not in text and CLICKHOUSE_PASSWORD.encode() not in text
    settings = tomllib.loads((folder / "workload.toml").read_text())
    assert settings["dialect"] == {"postgresql": "postgres", "mariadb": "mysql"}.get(name, name)
    assert abs(settings["now"] - datetime.now(UTC)) < timedelta(hours=1)

    assert sorted(read(folder, "notes")["body"].to_pylist(), key=repr) == sorted(NOTES, key=repr)
    assert len(read(folder, "returns")) == 0 and read(folder, 'order "notes"').to_pylist() == [
        {"Select": 1, "two words": "x"}
    ]
    first = read(folder, "orders").sort_by("id").slice(0, 1).to_pylist()[0]
    if name != "sqlite":  # it was written as a time in Tokyo
        assert first["placed"].replace(tzinfo=None) == datetime(2023, 12, 31, 16, 37, 0, 250_000)
    odd = {"postgresql": "infinity", "duckdb": "infinity", "mysql": "0000-00-00 00:00:00", "sqlite": "never"}
    assert name not in odd or odd[name] in read(folder, "coupons")["expires"].to_pylist()
    assert name not in ("mysql", "mariadb") or pc.min(read(folder, "products")["weight"]).as_py() == 1234568
    schema = (folder / "schema.sql").read_text()
    assert "paid" in schema and ("by_total" if name == "clickhouse" else "by_customer") in schema

    tables = cli_json("workload", "check", folder, "--platforms", "duckdb")["tables"]
    assert len(tables) >= 11 and {table["name"]: table["rows"] for table in tables}["items"] == 4000


@pytest.mark.parametrize(
    "name", ["postgresql", *(pytest.param(n, marks=pytest.mark.exhaustive) for n in SHOPS if n != "postgresql")]
)
def test_146_two_commands_give_a_checked_comparison_and_a_third_tries_an_index(shops, source, tmp_path, name):
    shop, origin, folder = shops(name), source(name), tmp_path / "shop"
    for sql in DASHBOARD:
        for value in (20, 30, 40):
            shop.run(sql.format(value))
    if name == "clickhouse":  # which otherwise writes its log every few seconds
        shop.run("system flush logs")
    found = cli_json("workload", "pull", folder, "--from", origin, "--top", "3")
    assert [query.startswith("starter") for query in found["queries"][:3]] == [name in FILES] * 3
    engines = ("postgresql", "clickhouse", "duckdb")
    compared = cli_json("compare", "--benchmark", folder, "--platforms", *engines, "--budget", 0, "--seed", 7)
    assert [cli_json("show", run)["status"] for run in compared["runs"]] == ["qualified"] * 3
    failed = {each["name"] for each in compared["verdicts"] if not each["passed"]}
    assert failed <= {"ranking"}, compared  # whether the engines can be told apart depends on the machine's noise
    (index := tmp_path / "index.sql").write_text(
        "alter table items add index by_product product_id type minmax"
        if name == "clickhouse"
        else "create index by_product on items (product_id)"
    )
    query = min(found["queries"][:3])  # the log has them in the order of their times
    work = ("--queries", query, "--rounds", 3, "--budget", 0)
    tried = json.loads(cli("try", folder, "--design", index, *work, "--json").stdout)
    assert not tried["error"] and tried["summary"]["verdict"], tried


def test_146_what_the_login_cannot_see_or_a_workload_cannot_hold_is_named(shops, tmp_path):
    shop = shops("postgresql")
    shop.run(
        """create schema odd; grant usage on schema odd to reader; set search_path = odd;
        create table "Twin" (n int); create table twin (n int); create table nothing ();
        create table tenants (id int primary key); insert into tenants values (1), (2);
        alter table tenants enable row level security; create policy own on tenants using (id = 1);
        create table rents (tenant int references tenants); insert into rents values (1), (2);
        create table parent (id int primary key); create table heir () inherits (parent);
        insert into parent values (1); insert into heir values (1);
        grant select on all tables in schema odd to reader; create table salaries (n int)"""
    )
    try:
        found = pulled(tmp_path / "shop", shop.origin)
        with pytest.raises(BenchgateError, match=r"salaries.* may not read"):
            pulled(tmp_path / "denied", shop.origin, "salaries")
        with pytest.raises(BenchgateError, match=r"archive.orders,public.orders"):
            pulled(tmp_path / "which", shop.origin, "orders")
        assert [table.name for table in pulled(tmp_path / "one", shop.origin, "Twin").tables] == ["twin"]
    finally:
        shop.run("drop schema odd cascade")
    assert set(found.left_out) == {"odd.Twin", "odd.twin", "odd.nothing", "odd.salaries"}
    counts = {table.name: table.rows for table in found.tables}
    assert [counts[name] for name in ("tenants", "parent", "events", "archive.orders")] == [1, 2, 1000, 10]
    for words in ("tenants has row-level security", "rents has rows that break", "reviews has rows that break"):
        assert any(note.startswith(words) for note in found.notes)
    assert "parent_pkey PRIMARY" not in (tmp_path / "shop" / "schema.sql").read_text()
