"""`list runs` and `history` with many stored runs, against `--help`, which is the cost of starting at all.

python benchmarks/stored_runs/many_runs.py [--runs 10000]
"""

import argparse
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from benchgate.results import store

FIXTURE = Path(__file__).parents[2] / "tests" / "fixtures" / "format_2.json"
SERIES = 20


def seconds(*arguments):
    start = perf_counter()
    subprocess.run([Path(sys.executable).with_name("benchgate"), *arguments], check=True, capture_output=True)
    return perf_counter() - start


def store_runs(days_ago):
    real = store.read(FIXTURE)
    for number in days_ago:
        run = real.run.model_copy(update={"id": f"{number:012x}", "timestamp": real.run.timestamp - timedelta(number)})
        request = {**real.request, "settings": {"threads": str(1 + number % SERIES)}}
        store.save(real.model_copy(update={"run": run, "request": request}).signed())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    count = parser.parse_args().runs
    with TemporaryDirectory() as home:
        os.environ["BENCHGATE_HOME"] = home
        store_runs(range(count))
        commands = (("--help",), ("list", "runs"), ("history",))
        times = [
            median(each) for each in zip(*([seconds(*command) for command in commands] for _ in range(7)), strict=True)
        ]
        for command, time in zip(commands, times, strict=True):
            print(f"{' '.join(command):<10} {time:.2f} s, {time / times[0]:.2f} x --help")


if __name__ == "__main__":
    main()
