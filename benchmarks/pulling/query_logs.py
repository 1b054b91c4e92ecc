"""How long `workload pull` takes to read a log of a million statements, and in how much memory. Linux only.

    python benchmarks/pulling/query_logs.py [--statements 1000000]

The target is under a minute. Four in five statements are reads, of 300 frequent shapes and 50,000 rare ones.
"""

import argparse
import csv
import json
import resource
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

from benchgate.workloads.logs import read_log

READ = """/* request {request} */ select date_trunc('day', o.placed) as day, c.country, sum(o.total) as total_{shape}
from orders o join customers c on c.id = o.customer_id
where o.status = {status} and o.placed >= {since} and c.id in ({ids}) group by 1, 2 order by 3 desc limit 20"""


def statements(count: int, may_bind: bool) -> Iterator[tuple[str, str, float]]:
    """Each with its bound values, if it has any, and its milliseconds."""
    random = Random(1)
    for number in range(count):
        values = f"'status {random.randrange(9)}'", f"'2024-{random.randint(1, 12):02}-{random.randint(1, 28):02}'"
        is_bound = may_bind and number % 2
        status, since = ("$1", "$2") if is_bound else values
        ids = ", ".join(str(random.randrange(10**6)) for _ in range(random.randint(1, 8)))
        shape = random.randrange(300) if number % 16 else 300 + number // 16
        sql = READ.format(request=number, shape=shape, status=status, since=since, ids=ids)
        if number % 5 == 0:
            sql = f"update orders set status = {status}, placed = {since} where id = {number}"
        yield sql, f"parameters: $1 = {values[0]}, $2 = {values[1]}" if is_bound else "", random.expovariate(0.1)


def write(path: Path, kind: str, count: int) -> None:
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        for sql, detail, milliseconds in statements(count, kind != "slow log"):
            message = f"duration: {milliseconds:.3f} ms  {'execute <unnamed>' if detail else 'statement'}: {sql}"
            if kind == "csvlog":
                start = ["2024-06-01 12:00:00.000 UTC", "app", "shop", 7, "", "a.7", 1, "SELECT", "", "3/0", 0]
                rows.writerow([*start, "LOG", "00000", message, detail, *[""] * 11])
            elif kind == "jsonlog":
                record = {"dbname": "shop", "session_id": "a.7", "error_severity": "LOG", "message": message}
                print(json.dumps(record | {"detail": detail}), file=file)
            else:
                head = "# Time: 2024-06-01T12:00:00.000000Z\n# User@Host: app[app] @ localhost []  Id: 7\n"
                times = f"# Query_time: {milliseconds / 1000:.6f}  Lock_time: 0.0 Rows_sent: 1  Rows_examined: 9\n"
                print(f"{head}{times}SET timestamp=1717243200;\n{sql};", file=file)


def read(path: Path, kind: str, count: int) -> str:
    started = time.perf_counter()
    tally = read_log("mysql" if kind == "slow log" else "postgres", lambda _: [["shop"]], path, lambda *_: None).tally
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if sum(each.calls for each in (*tally.shapes.values(), *tally.left_out.values())) != count:
        raise SystemExit(f"Statements of the {kind} were lost.")
    return f"| {kind} | {path.stat().st_size / 1e6:.0f} | {seconds:.1f} | {time.process_time():.1f} | {peak:.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--statements", type=int, default=1_000_000)
    count = parser.parse_args().statements
    print("| log | MB | seconds | processor seconds | peak memory (MB) |\n|---|--:|--:|--:|--:|")
    for kind in ("csvlog", "jsonlog", "slow log"):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as process:
            write(path := Path(folder) / "log", kind, count)
            print(process.submit(read, path, kind, count).result(), flush=True)


if __name__ == "__main__":
    main()
