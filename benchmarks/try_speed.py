"""How long `benchgate try` takes to confirm a gain of two times or more, with warm caches.

python benchmarks/try_speed.py [PLATFORM]

The target is under 15 s, of which the generated databases take at most 5. The first try warms the caches and starts the
Prefect server. Each later one has a rewrite that no cache has seen, as it would while someone edits a query.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

BENCHGATE = str(Path(sys.executable).with_name("benchgate"))
REPEATS, TARGET_SECONDS, GENERATED_SECONDS = 3, 15, 5
ORDERS = """select n as id, (n * 7919 % 500)::int as customer_id, (n * 104729 % 20000 / 100)::decimal(10, 2) as amount,
    ['new', 'paid', 'void'][1 + n % 3] as status from range(6000) r(n)"""
FILES = {
    "workload.toml": '[parameters]\nstatus = ["new", "paid", "void"]',
    "schema.sql": "create table orders (id bigint primary key, customer_id int, amount decimal(10, 2), status text);",
    "ranked.sql": """select count(*) as n from orders o where status = :status
        and not exists (select 1 from orders i where i.amount > o.amount + 1 and i.status <> o.status)""",
}
REWRITE = """select count(*) as n from orders o where status = :status
    and not coalesce(amount + 1 < (select max(amount) from orders i{} where status <> :status), false)"""


def tried(folder, number, platform):
    (file := folder.with_name("rewrite.sql")).write_text(REWRITE.format(f"_{time.time_ns()}_{number}"))
    start = time.perf_counter()
    line = [BENCHGATE, "try", folder, "--rewrite", f"ranked={file}", "--platform", platform, "--json"]
    result = json.loads(subprocess.run(line, capture_output=True).stdout)
    assert not result["error"] and result["summary"]["verdict"] == "faster", result["error"] or result["summary"]
    return time.perf_counter() - start, result


def stage_seconds(result):
    seconds = Counter()
    for phases in (result["baseline"]["phases"], result["candidate"]["phases"], result["phases"]):
        seconds.update({name: stage["duration_ms"] / 1000 for name, stage in phases.items()})
    return seconds


def main(platform="duckdb"):
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "shop")).mkdir()
        duckdb.sql(ORDERS).write_parquet(str(folder / "orders.parquet"))
        for name, text in FILES.items():
            (folder / name).write_text(text)
        (first, _), *warm = (tried(folder, number, platform) for number in range(1 + REPEATS))
    walls, results = zip(*warm, strict=True)
    stages = {name: median(stage_seconds(each)[name] for each in results) for name in stage_seconds(results[0])}
    ratio, generated = results[-1]["summary"]["suite"]["ratio"], stages["check_rewrites"]
    print(f"first try  {first:.1f} s")
    print(f"warm try   median {median(walls):.1f} s, longest {max(walls):.1f} s")
    print(f"verdict    faster, {ratio:.2f} times as long, from {len(results[-1]['pairs'])} pairs")
    print("stages     " + ", ".join(f"{name} {seconds:.1f} s" for name, seconds in stages.items()))
    met = median(walls) < TARGET_SECONDS and generated <= GENERATED_SECONDS
    print(f"target     under {TARGET_SECONDS} s, {GENERATED_SECONDS} for the databases: {'met' if met else 'missed'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
