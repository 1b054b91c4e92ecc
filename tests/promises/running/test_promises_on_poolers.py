"""Row 89: behind a real PgBouncer in transaction mode, no other client sees anything of ours."""

import os
import select
import signal
import socket
import threading
from contextlib import closing, contextmanager, suppress

import psycopg
import pytest
from helpers import cli_json, eventually
from pooler import pgbouncer, rows, start_pgbouncer, unused_port

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.workload import Delete, Insert, Refresh, Staged, Stream
from benchgate.platforms.contract import data, require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.postgresql.cluster import Cluster
from benchgate.platforms.worker import Worker

pytestmark = pytest.mark.slow

POOL_SIZE = 2
ADAPTERS = {
    "postgresql": ("benchgate.platforms.postgresql:PostgreSQL", {}),
    "adbc": ("benchgate.platforms.adbc:Adbc.dialects.postgres", {"driver": "adbc_driver_postgresql"}),
}
STATE = """
    select array(select name || '=' || setting from pg_settings order by name), current_user,
        array(select name from pg_prepared_statements), (select count(*) from pg_locks where locktype = 'advisory'),
        array(select relname::text from pg_class where relnamespace = pg_my_temp_schema() order by 1),
        now() = statement_timestamp(), (select sum(mine) from orders), (select sum(i_line) from public.stock)
"""
OURS_AT_WORK = "select query from pg_stat_activity where application_name ~ '^benchgate_' and state <> 'idle'"
SLEEP = data.query("select count(*) as n from pg_sleep(600)")


class Shop:
    """An application's database, with tables named as ours are, and a pooler that hands its connections round."""

    def __init__(self, folder):
        server, self.port = unused_port(), unused_port()
        self.cluster = Cluster(folder / "cluster", {"listen_addresses": "127.0.0.1", "port": str(server)})
        rows(self.cluster.conninfo, "create role app login password 'open-sesame'")
        rows(self.cluster.conninfo, "create database shop owner app")
        for setting in ("statement_timeout = '77s'", "timezone = 'Asia/Tokyo'", "standard_conforming_strings = off"):
            rows(self.cluster.conninfo, f"alter role app set {setting}")
        self.direct, self.pooled = self.url(server), self.url(self.port)
        rows(self.direct, "create table orders as select 7 as mine")
        rows(self.direct, "create table stock as select 1 as i_sample, 99 as i_line, 0 as i_price")
        self.pooler = start_pgbouncer(folder / "pooler", server, self.pooled, POOL_SIZE)
        self.on_each_connection("select 1")
        self.state = rows(self.pooled, STATE)

    @staticmethod
    def url(port):
        return f"postgresql://app:open-sesame@127.0.0.1:{port}/shop"

    def on_each_connection(self, sql):
        clients = [psycopg.connect(self.pooled) for _ in range(POOL_SIZE)]
        for client in clients:  # an open transaction holds its server connection
            client.execute(sql)
        for client in clients:
            client.commit()
            client.close()

    def our_schemas(self):
        return [name for (name,) in rows(self.direct, "select nspname from pg_namespace where nspname ~ 'benchgate'")]

    @contextmanager
    def application_at_work(self):
        """It must find every connection as it was, and none of its queries may fail."""
        seen, done = [], threading.Event()

        def work():
            with psycopg.connect(self.pooled, autocommit=True, prepare_threshold=None) as connection:
                while not done.wait(0.02):
                    try:
                        seen.append(connection.execute(STATE).fetchall())
                    except psycopg.Error as error:
                        seen.append(error)

        thread = threading.Thread(target=work)
        thread.start()
        try:
            eventually(lambda: seen)
            yield
        finally:
            done.set()
            thread.join()
        seen += [rows(self.pooled, STATE) for _ in range(2 * POOL_SIZE)]
        assert [each for each in seen if each != self.state][:1] == []


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    require_installed("postgresql")
    pgbouncer()
    shop = Shop(tmp_path_factory.mktemp("shop"))
    with closing(shop.cluster), closing(shop.pooler):
        yield shop


@pytest.fixture(params=ADAPTERS)
def start(request, tmp_path):
    target, driver = ADAPTERS[request.param]

    def start(url, **setup):
        return Worker(target, Setup(tmp_path / "engine", url=url, **driver, **setup), tmp_path / "log", 120)

    return start


def row(worker, sql):
    return tuple(column[0].as_py() for column in worker.answer(data.query(sql))[0].columns)


def load_stock(worker, folder):
    [file] = data.write_parts(data.STOCK, [data.ITEM_ROWS], folder)
    worker.load(data.STOCK, [file])
    return file


def test_89_a_whole_run_through_a_pooler_has_its_settings_and_the_application_sees_none(shop, home):
    cli_json("connection", "add", "pooled", "--replace", input=shop.pooled)
    try:
        cli_json(
            *("platform", "add", "tuned", "--from", "postgresql:work_mem=9MB", "--connection", "pooled"),
            *("--set", "cpu_tuple_cost=0.02", "--sql", "SET enable_mergejoin TO off -- why not"),
        )
        with shop.application_at_work():
            result = cli_json("run", "--platform", "tuned", "--scale", "0.01", "--queries", "6", "--iterations", "1")
    finally:
        cli_json("connection", "remove", "pooled")
    live = result["platform"]["settings"]
    assert result["status"] == "trial"
    assert (live["work_mem"], live["statement_timeout"], live["pooled"]) == ("9MB", "0", "true")
    assert shop.our_schemas() == []


def test_89_every_transaction_has_our_settings_and_tables_on_whichever_connection_it_lands(shop, start, tmp_path):
    startup_sql = [
        *("set jit = off", "SET SESSION work_mem TO '11MB'", "select set_config('enable_sort', 'off', false)"),
        *("set enable_hashagg = off", "reset enable_hashagg"),
        "create or replace function twice(n int) returns int return 2 * n",
    ]
    names = ("jit", "work_mem", "enable_sort", "enable_hashagg", "statement_timeout", "TimeZone")
    settings = ", ".join(f"current_setting('{name}') as {name}" for name in names)
    with shop.application_at_work(), start(shop.pooled, startup_sql=startup_sql) as worker:
        file = load_stock(worker, tmp_path)
        changes = (
            Delete("stock", ("i_sample",), "select i_sample from changes"),
            Insert("stock", "select * from changes where i_line = 1"),
        )
        for _ in range(2):
            worker.answer(Refresh("RF", (), 6, (Staged(data.CHANGES, file),), changes))
        assert "does not exist" in worker.answer_or_error(data.query("select * from orders")).message
        sql = rf"select pg_backend_pid(), {settings}, twice(count(*)::int), '\n' as text from stock"
        found = [row(worker, sql) for _ in range(6)]
        eventually(lambda: row(worker, sql)[0] != found[0][0])
        assert {each[1:] for each in found} == {("off", "11MB", "off", "on", "0", "UTC", 4, r"\n")}
        assert worker.profile(data.query("select * from stock"))[1].operators
        assert worker.stored_bytes()
    assert shop.our_schemas() == []


def test_89_another_clients_temporary_tables_are_neither_read_nor_dropped(shop, start, tmp_path):
    shop.on_each_connection("create temp table stock as table stock; create temp table changes as table stock")
    try:
        with start(shop.pooled) as worker:
            staged = Staged(data.CHANGES, load_stock(worker, tmp_path))
            doomed = Delete("stock", ("i_sample",), "select i_sample from changes where i_sample = 2")
            worker.answer(Refresh("RF", (), 6, (staged,), (doomed,)))
            assert row(worker, "select count(*) from stock") == (3,)
    finally:
        shop.on_each_connection("drop table pg_temp.stock, pg_temp.changes")


def test_89_a_time_out_stops_our_query_and_no_other(shop, start):
    with shop.application_at_work(), start(shop.pooled) as worker:
        worker.time_limit = 1
        with pytest.raises(BenchgateError, match="QUERY_TIMEOUT"):
            worker.run([[Stream(number, (SLEEP,)) for number in range(POOL_SIZE + 1)]])
        eventually(lambda: not rows(shop.direct, OURS_AT_WORK))
    assert shop.our_schemas() == []


def test_89_a_run_stopped_in_its_load_frees_the_pool_and_drops_its_schema(shop, start, tmp_path):
    def stop_in_the_copy():
        if "copy" in str(rows(shop.direct, OURS_AT_WORK)).lower():
            raise KeyboardInterrupt

    parts = data.write_parts(data.NUMBERS, [[(n,) for n in range(100_000)]], tmp_path)
    with psycopg.connect(shop.pooled) as application, start(shop.pooled) as worker:
        application.execute("select 1")  # its open transaction leaves us one connection
        worker.while_waiting = stop_in_the_copy
        with pytest.raises(KeyboardInterrupt):
            worker.load(data.NUMBERS, parts * 5000)
    assert shop.our_schemas() == []


def test_89_a_killed_worker_leaves_no_setting_and_no_query(shop, start):
    with shop.application_at_work(), start(shop.pooled) as worker:

        def kill_it_in_the_query():
            eventually(lambda: "pg_sleep" in str(rows(shop.direct, OURS_AT_WORK)))
            os.killpg(worker.process.pid, signal.SIGKILL)

        threading.Thread(target=kill_it_in_the_query).start()
        with pytest.raises(BenchgateError, match="ENGINE_CRASHED"):
            worker.answer(SLEEP)
        eventually(lambda: not rows(shop.direct, OURS_AT_WORK))
    [left] = shop.our_schemas()
    rows(shop.direct, f"drop schema {left} cascade")


def test_89_start_up_sql_that_needs_a_session_runs_only_where_the_session_is_ours(shop, start):
    startup_sql = ["set jit = off", "prepare mine as select 1"]
    with shop.application_at_work(), pytest.raises(BenchgateError, match="Start-up statement 2 could outlast"):
        start(shop.pooled, startup_sql=startup_sql)
    with start(shop.direct, startup_sql=startup_sql) as worker:
        assert row(worker, "select name from pg_prepared_statements") == ("mine",)
        assert "pooled" not in worker.info.settings
    assert shop.our_schemas() == []


@contextmanager
def counting_round_trips(port):
    """A relay to that port. Each ReadyForQuery message from the server ends a round trip."""
    answers = []

    def relay(client):
        with client, socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
            while chunk := (ready := select.select([client, server], [], [])[0][0]).recv(2**16):
                if ready is server:
                    answers.append(chunk)
                (client if ready is server else server).sendall(chunk)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=relay, args=listener.accept()[:1], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield Shop.url(listener.getsockname()[1]), lambda: b"".join(answers).count(b"Z\0\0\0\5")
        listener.shutdown(socket.SHUT_RDWR)


def test_89_a_query_takes_no_more_round_trips_through_a_pooler(shop, start):
    trips = []
    for port in (int(shop.cluster.port), shop.port):
        with counting_round_trips(port) as (url, count), start(url, startup_sql=["set jit = off"]) as worker:
            row(worker, "select 1")
            before = count()
            row(worker, "select 2")
            trips.append(count() - before)
    assert 0 < trips[1] <= trips[0]


def test_102_a_query_whose_connection_is_lost_is_not_sent_again(shop, start):
    rows(shop.direct, "create sequence attempts")
    with start(shop.pooled) as worker, pytest.raises(BenchgateError, match="QUERY_FAILED"):
        row(worker, "select pg_terminate_backend(pg_backend_pid()), pg_sleep(60) where nextval('public.attempts') > 0")
    assert rows(shop.direct, "select last_value, is_called from attempts") == [(1, True)]
    rows(shop.direct, "drop sequence attempts")
    assert shop.our_schemas() == []


def test_what_someone_built_on_our_tables_is_not_dropped_with_them(shop, start, tmp_path):
    with start(shop.direct) as worker:
        load_stock(worker, tmp_path)
        [schema] = shop.our_schemas()
        rows(shop.direct, f"create view report as select count(*) from {schema}.stock")
    assert rows(shop.direct, "table report") == [(6,)]
    assert f"drop schema if exists {schema} cascade" in (tmp_path / "log").read_text()
    rows(shop.direct, f"drop schema {schema} cascade")
