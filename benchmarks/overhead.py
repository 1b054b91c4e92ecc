"""What the harness adds to a timed query, and how the times in real results compare with a bare DuckDB loop.

    python benchmarks/overhead.py [RUNS]

Whole runs through the flow take turns with a bare loop that replays the same refreshes and queries, in the same
order, on a copy of the same stored database.
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

import duckdb

from benchgate.contracts.home import home
from benchgate.contracts.workload import Query, Stream
from benchgate.deployments.local import run_benchmark
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.benchmark import Protocol
from benchgate.reference.outline import find_outline
from benchgate.tasks.locations import refresh_folder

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


def bare_loop(seed, scratch):
    stored = max(home().glob("databases/tpch/sf1/duckdb-*/benchmark.duckdb"), key=lambda file: file.stat().st_atime)
    protocol, times = Protocol(1, ("power",), TPCH.outline.queries, 3, 1, 0, seed), {}
    with duckdb.connect(shutil.copy(stored, scratch / "copy.duckdb"), config=SETTINGS) as connection:
        for name in TPCH.outline.queries:  # a run's qualification warms the engine up too
            bare_query(connection, TPCH.query(name, 1, None).statements[0])
        for planned in TPCH.passes(protocol, refresh_folder("tpch", 1)):
            for operation in planned.operations:
                if isinstance(operation, Query):
                    times[planned.phase, planned.iteration, operation.id] = bare_query(
                        connection, operation.statements[0]
                    )
                    continue
                for staged in operation.staged:
                    connection.read_parquet(str(staged.file)).create_view(staged.table.name)
                for change in operation.changes:
                    inserting = operation.id == "RF1"
                    how = (
                        "insert into {table} {select}"
                        if inserting
                        else "delete from {table} where {columns[0]} in ({select})"
                    )
                    connection.execute(how.format(**vars(change)))
    return times


def against_a_bare_loop(runs, scratch):
    ratios = []
    for seed in range(1, runs + 1):
        result = run_benchmark({"phases": ["power"], "seed": seed})
        assert result.status == "qualified", result.error
        bare = bare_loop(seed, scratch)
        timed = [s for s in result.samples if s.phase == "power" and s.query.startswith("Q")]
        ratios.append(geometric_mean(s.seconds / bare[s.phase, s.iteration, s.query] for s in timed))
    print(
        f"reported over bare query time: median {median(ratios):.3f} of", " ".join(f"{ratio:.3f}" for ratio in ratios)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        added_per_query(Path(folder))
        against_a_bare_loop(int(sys.argv[1]) if sys.argv[1:] else 5, Path(folder))
