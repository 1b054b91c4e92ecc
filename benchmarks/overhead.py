"""What the harness adds to a timed query, and how the times in a real result compare with a bare DuckDB loop.

python benchmarks/overhead.py [ITERATIONS]

One run goes through the flow. Before each of its passes, a bare loop does the same refreshes and queries on a copy of
the same stored database, so that the machine's drift falls on both alike. That ratio is noisy, so the
harness's share is also measured directly: its own time in a query, and the processor time that it takes beside one.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median, stdev
from time import perf_counter

import duckdb
import psutil

from benchgate.contracts.workload import Insert, Query, Stream
from benchgate.deployments import server
from benchgate.deployments.local import run_benchmark
from benchgate.machine.memory import cores
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.outline import find_outline
from benchgate.storage.caches import REFRESH_SETS
from benchgate.storage.home import home
from benchgate.tasks.launch import Launch

TPCH = find_outline("tpch").load()
SETTINGS = {"autoinstall_known_extensions": False, "enable_external_file_cache": False}


def bare_query(connection, sql):
    start = perf_counter()
    connection.sql(sql).to_arrow_table()
    return perf_counter() - start


def added_per_query(scratch):
    """With `select 1`, so that the engine's own time hides nothing."""
    stream, ours, theirs = Stream(0, (Query("Q", (), ("select 1",)),) * 200), [], []
    with (
        Worker("benchgate.platforms.duckdb:DuckDB", Setup(scratch / "worker"), scratch / "log", 60) as worker,
        duckdb.connect(scratch / "empty.duckdb", config=SETTINGS) as connection,
    ):
        for _ in range(25):
            ours += [execution.seconds for execution in worker.run([[stream]])]
            theirs += [bare_query(connection, "select 1") for _ in stream.operations]
    ours, theirs = 1000 * median(ours), 1000 * median(theirs)
    print(f"select 1: {ours:.3f} ms in the harness, {theirs:.3f} ms bare; added {ours - theirs:+.3f} ms")
    return (ours - theirs) / 1000


def harness_clock():
    """The time, and the processor seconds of the flow's process and the Prefect server."""
    processes = psutil.Process(), psutil.Process(server.running().pid)
    return perf_counter(), sum(sum(process.cpu_times()[:2]) for process in processes)


def bare_refresh(connection, refresh):
    for staged in refresh.staged:
        connection.read_parquet(str(staged.file)).create_view(staged.table.name)
    for change in refresh.changes:
        if isinstance(change, Insert):
            connection.execute(f"insert into {change.table} {change.select}")
        else:
            connection.execute(f"delete from {change.table} where {change.columns[0]} in ({change.select})")


def against_a_bare_loop(iterations, added, scratch):
    assert run_benchmark({"phases": ["load"]}).status == "trial"
    stored = max(home().glob("databases/tpch/sf1/duckdb-*/benchmark.duckdb"), key=lambda file: file.stat().st_mtime)
    protocol = RunSpec(1, ("power",), TPCH.outline.queries, iterations, warmup=1, streams=0, seed=1)
    passes = {f"{each.phase} {each.iteration}": each for each in TPCH.passes(protocol, REFRESH_SETS.folder("tpch", 1))}
    bare, begun, ended = {}, [], []
    with duckdb.connect(shutil.copy(stored, scratch / "copy.duckdb"), config=SETTINGS) as connection:

        def before_a_pass(progress):
            planned = passes.pop(progress.detail, None) if progress.stage == "measure" else None
            if not planned:
                return
            ended.append(harness_clock())
            for operation in planned.operations:
                if isinstance(operation, Query):
                    bare[planned.phase, planned.iteration, operation.id] = bare_query(connection, *operation.statements)
                else:
                    bare_refresh(connection, operation)
            begun.append(harness_clock())

        request = {"phases": ["power"], "seed": 1, "iterations": iterations}
        result = run_benchmark(request, Launch(on_progress=before_a_pass))
    assert result.status == "qualified", result.error
    ratios = [
        geometric_mean(
            sample.seconds / bare["power", iteration, sample.query]
            for sample in result.samples
            if (sample.phase, sample.iteration) == ("power", iteration) and sample.query.startswith("Q")
        )
        for iteration in range(1, iterations + 1)
    ]
    error = stdev(ratios) / len(ratios) ** 0.5
    print(f"reported over bare query time: {geometric_mean(ratios):.3f}, standard error {error:.3f}")
    timed = list(zip(begun[1:], ended[2:], strict=False))  # from the first power test on
    elapsed, used = (sum(end[n] - start[n] for start, end in timed) for n in (0, 1))
    beside, inside = used / elapsed / cores(), max(0, added) / min(sample.seconds for sample in result.samples)
    print(f"harness's share: {inside:.2%} inside the quickest query, and {beside:.2%} of the processors beside it")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        added = added_per_query(Path(folder))
        against_a_bare_loop(int(sys.argv[1]) if sys.argv[1:] else 20, added, Path(folder))
