"""Load and query times through benchgate's worker, as ratios to a bare script on the same engine.

    python benchmarks/against_bare.py [PLATFORM...] [--scale 1] [--rounds 5] [--loads 1]

Each side has a process and a database of its own. They take turns query by query, in alternating order and with the
same parameters, so that the machine's drift falls on both alike. The first round only warms up. `adbc` is measured
on DuckDB's driver.
"""

import argparse
import multiprocessing
import os
import runpy
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median
from time import perf_counter

from benchgate.contracts.workload import Stream
from benchgate.gates.data import Dataset
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import find_outline
from benchgate.runtime.jobs.machine_lock import machine_lock
from benchgate.storage.names import plugins

bare = None


def open_bare(platform, folder):
    global bare
    folder.mkdir(parents=True)
    with folder.with_suffix(".log").open("wb") as log:  # or a server's messages would bury the figures
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    bare = runpy.run_path(str(Path(__file__).parent / "bare" / f"{platform.replace('-', '_')}.py"))["Bare"](folder)


def time_bare(method, *arguments):
    start = perf_counter()
    getattr(bare, method)(*arguments)
    return perf_counter() - start


@contextmanager
def both_sides(platform, folder):
    """Each side as two functions that return seconds: one loads a table, one runs a query."""
    target, setup = plugins.find("platform", platform).value, Setup(folder / "ours")
    if platform == "adbc":
        target, setup = f"{target}.dialects.duckdb", replace(setup, driver="adbc_driver_duckdb")
    as_sent, context = plugins.load("platform", platform).statements, multiprocessing.get_context("spawn")
    with (
        Worker(target, setup, folder / "log", 3600) as worker,
        ProcessPoolExecutor(1, context, open_bare, (platform, folder / "bare")) as process,
    ):

        def call(*arguments):
            return process.submit(time_bare, *arguments).result()

        try:
            yield (
                (worker.load, lambda *table: call("load", *table)),
                (
                    lambda query: worker.run([[Stream(0, (query,))]])[0].seconds,
                    lambda query: call("query", replace(query, statements=tuple(as_sent(query)))),
                ),
            )
        finally:
            call("close")


def in_turn(sides, turn, *arguments):
    """Seconds on our side and on the bare one."""
    seconds = {side: sides[side](*arguments) for side in (turn % 2, 1 - turn % 2)}
    return seconds[0], seconds[1]


def compare(platform, tpch, data, scratch, options):
    loads, pairs = [], {name: [] for name in tpch.outline.queries}
    for attempt in range(options.loads):
        with both_sides(platform, scratch / f"{platform}-{attempt}") as (load, query):
            tables = [in_turn(load, attempt + n, t, data.tables[t.name].files) for n, t in enumerate(tpch.tables)]
            loads.append([sum(side) for side in zip(*tables, strict=True)])
            for round_ in range(1 + options.rounds if attempt == options.loads - 1 else 0):
                for number, name in enumerate(pairs):
                    pairs[name].append(in_turn(query, round_ + number, tpch.query(name, options.scale, 1 + round_)))
    ratio = geometric_mean(median(ours / theirs for ours, theirs in each[1:]) for each in pairs.values())
    bare_pass = sum(theirs for each in pairs.values() for _, theirs in each[1:]) / options.rounds
    load_ratio, bare_load = median(ours / theirs for ours, theirs in loads), median(theirs for _, theirs in loads)
    print(
        f"{platform:<12}load {load_ratio:.3f} x {bare_load:.1f} s   queries {ratio:.3f} x {bare_pass:.2f} s a pass",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("platforms", nargs="*", default=plugins.names("platform"))
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--loads", type=int, default=1)
    options = parser.parse_args()
    tpch = find_outline("tpch").load()
    with machine_lock("benchmarks/against_bare.py", print) as scratch:
        dataset = Dataset(tpch, options.scale)
        data = dataset.verify(dataset.generate())
        for platform in options.platforms:
            compare(platform, tpch, data, scratch, options)


if __name__ == "__main__":
    main()
