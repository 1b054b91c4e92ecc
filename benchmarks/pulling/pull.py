"""How long `benchgate workload pull` takes beside the source's own export, and in how much memory.

python benchmarks/pulling/pull.py [--rows 10000000] [SOURCE...]

The targets: at most 1.5 times as long as the export, in under 1 GB, and at most 11 times as long as a pull of a tenth
of the rows. A pull's time is that of the whole command, with its start and its check. ClickHouse is chdb behind the
tests' HTTP front. The exports are psql's \\copy, a SELECT in mariadb and sqlite3, and Parquet from the other two.
"""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, urlsplit

import psutil

sys.path[0] = str(Path(__file__).parents[2] / "tests" / "servers")

from shops import PASSWORD, SHOPS  # noqa: E402

BENCHGATE = [sys.executable, "-P", "-m", "benchgate"]  # with no warm process, so that its memory is a child's
COLUMNS = """id bigint, customer int, quantity int, price decimal(12, 2), score double precision, day date, placed {},
    status varchar(8), remark varchar(60)"""
# The numbers from 1 to {0}, a moment that is n * 7 seconds into 2020, its day, and what follows the table's columns.
SQL = {
    "postgresql": (
        "generate_series(1::bigint, {0}) as n",
        "timestamp '2020-01-01' + n * interval '7 s'",
        "date({})",
        "",
    ),
    "mariadb": ("(select seq as n from seq_1_to_{0}) as t", "'2020-01-01' + interval n * 7 second", "date({})", ""),
    "clickhouse": (
        "(select number as n from numbers(1, {0}))",
        "toDateTime('2020-01-01') + n * 7",
        "toDate({})",
        "engine = MergeTree order by id",
    ),
    "duckdb": ("range(1, {0} + 1) as t (n)", "timestamp '2020-01-01' + to_seconds(n * 7)", "({})::date", ""),
    "sqlite": (
        "(with recursive t (n) as (select 1 union all select n + 1 from t where n < {0}) select n from t)",
        "datetime(1577836800 + n * 7, 'unixepoch')",
        "date({})",
        "",
    ),
}
IN_PYTHON = {
    "duckdb": "import duckdb; duckdb.connect({0!r}, read_only=True).execute(\"copy {1} to '{2}' (format parquet)\")",
    "clickhouse": "import clickhouse_connect as c, shutil\n"
    "client = c.get_client(dsn={0!r}, autogenerate_session_id=False)\n"
    "shutil.copyfileobj(client.raw_stream('select * from {1} format Parquet'), open({2!r}, 'wb'))",
}


def fill(name, shop, table, rows):
    numbers, moment, day, options = SQL[name]
    remark = "'order ' || (n * 7919 % 1000003) || ' of the shop'"
    values = f"""n, n * 7919 % 100000, 1 + n % 50, n * 104729 % 100000 / 100.0, n % 9973 / 7e0, {day.format(moment)},
        {moment}, case n % 3 when 0 then 'open' when 1 then 'paid' else 'sent' end, {remark}"""
    shop.run(f"create table {table} ({COLUMNS.format('datetime' if name == 'mariadb' else 'timestamp')}) {options}")
    concatenates = "set sql_mode = 'PIPES_AS_CONCAT'; " * (name == "mariadb")
    shop.run(f"{concatenates}insert into {table} select {values} from {numbers.format(rows)}")
    if name == "postgresql":
        shop.run(f"grant select on {table} to reader; alter role reader reset all")
        shop.run(f"vacuum analyze {table}")


def export(name, origin, table, file):
    if name == "postgresql":
        return ["psql", origin, "-c", f"\\copy {table} to '{file}' csv"]
    if name == "mariadb":
        [socket] = parse_qs(urlsplit(origin).query)["socket"]
        login = ["--no-defaults", f"--socket={socket}", "--user=reader", f"--password={PASSWORD}"]
        return ["mariadb", *login, "--quick", "--batch", "shop", "-e", f"select * from {table}"]
    if name == "sqlite":
        return ["sqlite3", "-readonly", "-csv", origin, f"select * from {table}"]
    return [sys.executable, "-c", IN_PYTHON[name].format(origin, table, str(file))]


def timed(command, output):
    """Its seconds, and its peak memory in MB."""
    start, peak = time.perf_counter(), 0
    with output.open("wb") as opened, psutil.Popen(command, stdout=opened, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert process.returncode == 0, process.stderr.read().decode()
    return time.perf_counter() - start, peak / 1e6


def measure(name, rows, folder):
    with SHOPS[name](folder) as shop:
        origin = source = str(shop.origin)
        if "://" in origin:
            source = "pull-benchmark"
            add = [*BENCHGATE, "connection", "add", source, "--replace"]
            subprocess.run(add, input=origin, text=True, check=True, capture_output=True)
        seconds = {}
        for table, count in (("tenth", rows // 10), ("whole", rows)):
            fill(name, shop, table, count)
            own, _ = timed(export(name, origin, table, folder / "export"), folder / "output")
            pull = [*BENCHGATE, "workload", "pull", folder / table, "--from", source, "--tables", table]
            seconds[table], megabytes = timed(pull, folder / "output")
    whole, growth = seconds["whole"], seconds["whole"] / seconds["tenth"]
    print(f"{name:<11}{own:9.1f}{whole:8.1f}{whole / own:7.2f}{megabytes:9.0f}{growth:16.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("sources", nargs="*", default=list(SQL))
    arguments = parser.parse_args()
    print("source      export s  pull s  ratio  peak MB  over a tenth's")
    for source in arguments.sources:
        with TemporaryDirectory() as folder:
            measure(source, arguments.rows, Path(folder))
