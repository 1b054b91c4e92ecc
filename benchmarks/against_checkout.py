"""Warm runs of this benchgate as ratios to another one's, such as an earlier commit's. They take turns.

    python benchmarks/against_checkout.py OTHER/.venv/bin/benchgate [--pairs 5] [--scale 1]

The workload is in PostgreSQL's dialect and runs on DuckDB, so its first run asks a private PostgreSQL what it means.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb

ORDERS = """select n as id, (hash(n) % 12)::int + 1 as month, (hash(n + 1) % 1000)::int as customer,
    ((hash(n + 2) % 100000) / 100)::decimal(10, 2) as amount from range(500000) as numbers(n)"""
QUERIES = """
select count(*) as orders, sum(amount) as total from orders where month = :month;
select customer, sum(amount) as total from orders where month = :month group by customer order by 2 desc limit 10;
"""


def write_workload(folder):
    folder.mkdir()
    duckdb.sql(ORDERS).write_parquet(str(folder / "orders.parquet"))
    (folder / "queries.sql").write_text(QUERIES)
    (folder / "workload.toml").write_text(f'dialect = "postgres"\n[parameters]\nmonth = {list(range(1, 13))}\n')
    return folder


def seconds(program, home, *arguments):
    start, environment = time.monotonic(), os.environ | {"BENCHGATE_HOME": str(home)}
    done = subprocess.run([program, *map(str, arguments), "--json"], env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(json.loads(done.stdout).get("error") or done.stderr)
    return time.monotonic() - start


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("other")
    parser.add_argument("--pairs", type=int, default=5)
    parser.add_argument("--scale", default="1")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, ours = Path(name), Path(sys.executable).with_name("benchgate")
        sides = [(ours, scratch / "ours"), (asked.other, scratch / "other")]
        jobs = {
            f"TPC-H at scale {asked.scale}": ["--scale", asked.scale, "--seed", 1],
            "The workload, with the same seed": [write_workload(scratch / "orders"), "--seed", 1],
            "The workload, with new seeds": [scratch / "orders"],
        }
        try:
            for title, job in jobs.items():
                _, *pairs = ([seconds(*side, "run", *job) for side in sides] for _ in range(asked.pairs + 1))
                ratios = sorted(one / other for one, other in pairs)
                print(f"{title}: {median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f}), of {pairs[-1][1]:.1f} s")
        finally:
            for side in sides:
                seconds(*side, "server", "stop")


if __name__ == "__main__":
    main()
