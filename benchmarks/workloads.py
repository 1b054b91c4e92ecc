"""A user's workload: the example from cold caches, its second run, and how time and memory grow with rows. Linux only.

    python benchmarks/workloads.py [--rows 2000000] [--format csv|parquet] [--only example|growth]

The Prefect server is running before any clock starts. Memory is measured as in memory.py.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil
from memory import BENCHGATE, sample

from benchgate.deployments import server
from benchgate.workloads.example import write_example

EVENTS = """
select n as id, (hash(n) % 12)::int + 1 as month, 'user ' || hash(n + 1) % 100000 as name,
    if(n % 50 = 0, null, hash(n + 2) % 100000 / 100) as amount, hash(n + 3) % 2 = 0 as paid,
    timestamp '2024-01-01' + to_seconds((hash(n + 4) % 30000000)::bigint) as seen
from range({rows}) as numbers(n)
"""
QUERIES = """
select paid, count(*) as events, sum(amount) as total from events where month = :month group by paid;
select name, count(*) as events from events where month = :month group by name order by events desc limit 10;
"""


def run(folder, home):
    """The seconds, the harness's peak memory and the result of `benchgate run`."""
    with tempfile.TemporaryFile() as output:
        peaks, start = Counter(), time.monotonic()
        process = psutil.Popen([*BENCHGATE, "run", folder, "--json"], stdout=output, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError, ValueError):
                peaks |= sample(process, home)
            time.sleep(0.2)
        seconds = time.monotonic() - start
        output.seek(0)
        result = json.load(output)
    if result.get("error") or process.returncode:
        raise SystemExit(result.get("error") or result)
    return seconds, peaks["whole run", "harness"], result


def copies(home):
    return {file: file.stat().st_mtime_ns for file in (home / "data").rglob("*.parquet")}


def example(scratch, home):
    print(write_example(folder := scratch / "flights"))
    cold, _, first = run(folder, home)
    before = copies(home)
    warm, _, second = run(folder, home)
    method = second["phases"]["verify_data"]["evidence"]["method"]
    print(f"The example, cold: {cold:.1f} s (target: under 20), {first['status']}")
    print(f"Its second run: {warm:.1f} s; data {method}; {'not ' if copies(home) == before else ''}converted again")


def growth(scratch, home, rows, suffix):
    times = []
    for count in (rows, 10 * rows):
        (folder := scratch / f"events-{count}").mkdir()
        duckdb.execute(f"copy ({EVENTS.format(rows=count)}) to '{folder}/events.{suffix}'")
        (folder / "queries.sql").write_text(QUERIES)
        (folder / "workload.toml").write_text(f"[parameters]\nmonth = {list(range(1, 13))}\n")
        seconds, peak, result = run(folder, home)
        times.append(seconds)
        print(f"{count:,} rows of {suffix}: {seconds:.1f} s, {result['status']}, harness {peak / 1e9:.2f} GB")
    print(f"Ten times the rows take {times[1] / times[0]:.1f} times as long (targets: at most 11, and under 2 GB)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the smaller table")
    parser.add_argument("--format", choices=["csv", "parquet"], default="csv")
    parser.add_argument("--only", choices=["example", "growth"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch, home = Path(folder), Path(folder) / "home"
        os.environ["BENCHGATE_HOME"] = str(home)
        try:
            with server.in_use():
                if options.only != "growth":
                    example(scratch, home)
                if options.only != "example":
                    growth(scratch, home, options.rows, options.format)
        finally:
            subprocess.run([*BENCHGATE, "server", "stop"], capture_output=True)


if __name__ == "__main__":
    main()
