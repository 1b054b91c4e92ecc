"""Timings and answers come back from their file exactly as they were."""

from decimal import Decimal

import pyarrow as pa

from benchgate.contracts.tables import Column, Table
from benchgate.contracts.workload import Delete, Insert, Query, Refresh, Staged
from benchgate.gates.audit import TableState, TimedTest
from benchgate.gates.timings import Rerun
from benchgate.platforms.worker.clock import Execution
from benchgate.runtime.jobs.kept_timings import read_timings, write_timings
from benchgate.storage.home import home

TABLE = Table("t", (Column("a", "decimal", 38, 2),), ("a",))


def test_every_value_survives_and_files_follow_the_home(tmp_path, monkeypatch):
    def refresh():
        changes = (Insert("t", "select 1"), Delete("t", ("a",), "select 2"))
        return Refresh("RF1", ("1",), 5, (Staged(TABLE, home() / "refresh/it's.parquet"),), changes)

    query = Query("Q1", ("é\n",), ("select 1", "select '\n'"), "module:function")
    words = pa.chunked_array([pa.array(["a"]).dictionary_encode(), pa.array(["b"]).dictionary_encode()])
    answers = [pa.table([[Decimal("1" * 36), None], words], ["a", "a"]), pa.table({"none": pa.array([], pa.int8())})]
    done = [Execution(2, query, 0.1 + 0.2, 1e-7 / 3, answers), Execution(0, refresh(), 1, 2, [])]
    states = [TableState(TABLE, True, {"sum": 10**45 + 1})]
    write_timings(tmp_path / "kept", [TimedTest("power", 3, done, states)], [Rerun(query, answers[::-1])])
    monkeypatch.setenv("BENCHGATE_HOME", str(tmp_path / "moved"))

    [test], reruns = read_timings((tmp_path / "kept").read_bytes())

    assert (test.phase, test.number, test.states) == ("power", 3, states)
    assert test.executions == [done[0], Execution(0, refresh(), 1, 2, [])]
    assert reruns == [Rerun(query, answers[::-1])]
