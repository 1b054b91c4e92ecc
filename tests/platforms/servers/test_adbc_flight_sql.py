"""The real Flight SQL driver, on a server that has a table of the same name as ours."""

import pytest

from benchgate.contracts.errors import BenchgateError
from benchgate.contracts.workload import Delete, Refresh, Staged
from benchgate.platforms.contract import data
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker

pytest.importorskip("adbc_driver_flightsql")
pytestmark = pytest.mark.slow


@pytest.fixture
def server():
    from flight_sql_server import FlightSqlServer

    with FlightSqlServer() as server:
        server.database.execute("create table stock as select 1 as i_sample")
        yield server
        tables = server.database.execute("select schema_name, table_name from duckdb_tables()").fetchall()
        assert tables == [("main", "stock")]
        assert server.database.execute("from stock").fetchall() == [(1,)]


def start(server, folder, **setup):
    setup = Setup(folder / "engine", url=f"adbc:?uri={server.url}", driver="adbc_driver_flightsql", **setup)
    return Worker("benchgate.platforms.adbc:Adbc.dialects.duckdb", setup, folder / "log", 60)


def test_each_connection_keeps_its_session_and_so_works_on_our_tables(server, tmp_path):
    [file] = data.write_parts(data.STOCK, [data.ITEM_ROWS], tmp_path)
    doomed = Delete("stock", ("i_sample",), "select i_sample from changes where i_sample = 1")
    with start(server, tmp_path) as worker:
        worker.load(data.STOCK, [file])
        worker.answer(Refresh("RF", (), 6, (Staged(data.CHANGES, file),), (doomed,)))
        assert worker.answer(data.query("select i_sample from stock"))[0][0].to_pylist() == [2, 2, 2]


def test_a_connection_that_loses_its_session_is_refused_before_the_load(server, tmp_path):
    with pytest.raises(BenchgateError, match=r"PLATFORM_START_FAILED.*current schema"):
        start(server, tmp_path, native_settings={"adbc.flight.sql.rpc.with_cookie_middleware": "false"})


def test_a_large_table_goes_in_small_messages_and_comes_back_in_a_large_one(server, tmp_path):
    server.admits_duckdb = True  # so SQL chooses the schema, and not a session option
    rows = [(n, n, None, None, "x" * 200) for n in range(100_000)]
    with start(server, tmp_path) as worker:
        worker.load(data.SAMPLES, data.write_parts(data.SAMPLES, [rows], tmp_path))
        assert worker.answer(data.query("select * from samples"))[0].nbytes > 2**24
    assert max(server.batch_bytes) < 2**22


def test_102_a_query_that_the_server_turns_away_is_not_sent_again(server, tmp_path):
    with start(server, tmp_path) as worker, pytest.raises(BenchgateError, match=r"QUERY_FAILED.*Try again later"):
        worker.answer(data.query("select 'busy'"))
    assert server.queries.count("select 'busy'") == 1
