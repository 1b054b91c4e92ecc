"""Whether the timing gate ever accuses an honest engine, and its share of a warm run.

    python benchmarks/trials/honest_runs.py [--count 100] [--platforms duckdb spark ...] [--share-scale 1]

A run here is the flow's own timed tests and timing gate, with a new seed and a new choice of queries. The runs of one
platform and benchmark share a loaded engine, and the other gates, which would only repeat themselves, are left out.
The share comes from whole runs on DuckDB; `--share-scale 0` skips them. Exits with 1 if an engine was accused.
"""

import argparse
import multiprocessing
import os
import random
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import cycle
from types import SimpleNamespace
from unittest.mock import patch

from benchgate.contracts.errors import ExecutionError
from benchgate.gates.data import Dataset
from benchgate.gates.load import load_tables
from benchgate.gates.timings import CacheCheck
from benchgate.gates.timings.deferred_work import check_refreshes
from benchgate.machine.hardware import cores
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.distinct_parameters import without_repeats
from benchgate.reference.outline import find_outline
from benchgate.runtime.execution.passes import run_passes
from benchgate.runtime.jobs.machine_lock import machine_lock
from benchgate.storage.caches import REFRESH_SETS
from benchgate.storage.names import plugins

# Each platform's part of the runs, and its queries in a run. The slower it is, the fewer.
PLATFORMS = {
    "duckdb": (21, 10),
    "polars": (16, 8),
    "polars-df": (16, 8),
    "datafusion": (16, 8),
    "clickhouse": (13, 5),
    "postgresql": (13, 5),
    "spark": (5, 2),
}
SCALES = {"tpch": 0.01, "ssb": 0.1}
CONDITIONS = ("quiet", "loaded", "loaded during the gate only", "cold storage", "8 streams, loaded")
STREAMS = 8


def fluctuate():
    """Bursts from a millisecond to a second, so that some fall on one query and spare the next."""
    luck = random.Random()
    while True:
        until = time.monotonic() + (burst := 10 ** luck.uniform(-3, 0))
        while time.monotonic() < until:
            pass
        time.sleep(burst * luck.random())


@contextmanager
def other_load():
    others = [multiprocessing.get_context("fork").Process(target=fluctuate, daemon=True) for _ in range(2 * cores())]
    for other in others:
        other.start()
    try:
        yield
    finally:
        for other in others:
            other.kill()
            other.join()


class Database:
    """One platform with one benchmark's data."""

    def __init__(self, platform, name, folder):
        self.target, self.kind = plugins.find("platform", platform).value, plugins.load("platform", platform)
        self.name, self.folder, self.scale, self.refresh_sets = name, folder, SCALES[name], 0
        self.benchmark = find_outline(name).load()
        dataset = Dataset(self.benchmark, self.scale)
        self.start()
        self.data = dataset.verify(dataset.generate())
        load_tables(self.engine, self.benchmark.tables, self.data)

    def start(self):
        self.engine = Worker(self.target, Setup(self.folder), self.folder.parent / "log", 600)

    def close(self):
        self.engine.close()

    def make_cold(self):
        """Empty the engine's buffers, where a restart keeps its data, and the system's cache of its files."""
        if self.kind.reusable:
            self.close()
            self.start()
        os.sync()
        for file in self.folder.rglob("*"):
            with suppress(OSError), file.open("rb") as content:
                os.posix_fadvise(content.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def passes(self, queries, streams):
        """A refresh set can be applied only once, so each run takes the sets that follow those of the run before."""
        seed, per_iteration, iterations = random.randrange(1, 10**9), 1 + streams, 1 if streams else 3
        skipped = -(-self.refresh_sets // per_iteration)
        self.refresh_sets = (skipped + iterations) * per_iteration
        phases = ("power", "throughput") if streams else ("power",)
        protocol = RunSpec(self.scale, phases, queries, skipped + iterations, 0, streams, seed)
        passes = self.benchmark.passes(protocol, REFRESH_SETS.folder(self.name, self.scale))
        own = [replace(each, iteration=each.iteration - skipped) for each in passes if each.iteration > skipped]
        return without_repeats(own, self.benchmark, self.scale, seed)

    def run(self, condition, size):
        queries = tuple(random.sample(self.benchmark.outline.queries, size))
        passes = self.passes(queries, STREAMS * ("streams" in condition))
        quiet = SimpleNamespace(check_wanted=lambda: None)
        context = SimpleNamespace(plan=self, job=quiet, progress=lambda *_: None)
        cold, loaded = condition == "cold storage", "loaded" in condition
        if cold:
            self.make_cold()
        with other_load() if loaded and "only" not in condition else nullcontext():
            timed = run_passes(context, SimpleNamespace(worker=self.engine, folder=self.folder), passes)
        if cold:
            self.make_cold()
        with other_load() if loaded else nullcontext():
            check_refreshes(timed.refresh_checks)
            check = CacheCheck(self.engine, self.kind, self.benchmark, self.scale)
            check.run([done for test in timed.tests for done in test.executions])
        assert check.rerun and not check.refused, f"no fresh form of {check.refused} ran"
        assert not check.unreached, f"no fresh form reached the subqueries of {check.unreached}"


def honest_runs(platform, count, scratch):
    accused, conditions, start = 0, Counter(), time.monotonic()
    with ExitStack() as stack:
        databases = {}
        for number, condition in zip(range(count), cycle(CONDITIONS)):
            name = "ssb" if number % 2 and "streams" not in condition else "tpch"
            if name not in databases:
                databases[name] = Database(platform, name, scratch / f"{platform}-{name}")
                stack.callback(databases[name].close)
            conditions[condition] += 1
            try:
                databases[name].run(condition, PLATFORMS[platform][1])
            except ExecutionError as error:
                if error.code != "TIMING_VERIFICATION_FAILED":
                    raise
                accused += 1
                print(f"  accused on {name}, {condition}: {error.message}")
    print(
        f"{platform}: {accused} of {count} accused in {time.monotonic() - start:.0f} s; {dict(conditions)}", flush=True
    )
    return accused


def share_of_a_warm_run(name, scale):
    from benchgate.deployments.local import run_benchmark
    from benchgate.gates import audit

    def timed_check(*arguments, check=audit.check_reruns):
        start = time.monotonic()
        check(*arguments)
        checking.append(time.monotonic() - start)

    request, checking = {"benchmark": name, "scale_factor": scale}, []
    assert not run_benchmark(request | {"queries": find_outline(name).queries[:1], "iterations": 1}).error
    with patch.object(audit, "check_reruns", timed_check):
        start = time.monotonic()
        result = run_benchmark(request)
        whole = time.monotonic() - start
    assert not result.error, result.error
    evidence = result.phases["check_timings"].evidence
    print(
        f"{name} at scale {scale:g}: {len(evidence['rerun'])} queries rerun in {evidence['seconds']:.2f} s and audited "
        f"in {sum(checking):.2f} s, {(evidence['seconds'] + sum(checking)) / whole:.1%} of a warm run of {whole:.1f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--platforms", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--share-scale", type=float, default=1)
    options = parser.parse_args()
    counts = Counter()
    for _ in range(options.count):
        counts[min(options.platforms, key=lambda name: counts[name] / PLATFORMS[name][0])] += 1
    with machine_lock("benchmarks/trials/honest_runs.py", print) as scratch:
        accused = sum(honest_runs(platform, count, scratch) for platform, count in counts.items())
    print(f"{accused} of {options.count} honest runs were accused", flush=True)
    for name in SCALES if options.share_scale else ():
        share_of_a_warm_run(name, options.share_scale)
    sys.exit(accused > 0)


if __name__ == "__main__":
    main()
