"""How much measuring memory, processor time and spill moves the timings: the same passes with and without the meter.

    python benchmarks/metering.py [--platforms duckdb postgresql] [--scale 0.1] [--rounds 40]

One loaded engine runs each round's queries twice, in alternating order. Run it on a quiet machine. The target is
a ratio of at most 1.01. PostgreSQL and Spark have child processes, so they also show the cost of sampling those.
"""

import argparse
import tempfile
from contextlib import nullcontext
from math import exp, log
from pathlib import Path
from statistics import fmean

from scipy.stats import sem, t

from benchgate.contracts.workload import Stream
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.reference.outline import find_outline
from benchgate.runtime.execution.usage import UsageMeter
from benchgate.storage.names import plugins

TPCH = find_outline("tpch").load()


def timed_pass(engine: Worker, stream: Stream, meter: UsageMeter | None) -> float:
    with meter.watching() if meter else nullcontext():
        executions = engine.run([[stream]], lambda _: meter.sample() if meter else None)
    return fmean(log(done.seconds) for done in executions)


def log_ratios(platform: str, scale: float, rounds: int, folder: Path) -> list[float]:
    setup, ratios = Setup(folder / platform), []
    with Worker(plugins.find("platform", platform).value, setup, folder / "log", 600) as engine:
        for table in TPCH.tables:
            engine.load(table, sorted((folder / "data" / table.name).glob("*.parquet")))
        meter = UsageMeter(engine, setup.folder)
        for seed in range(1, rounds + 2):
            stream = Stream(0, tuple(TPCH.query(query, scale, seed) for query in TPCH.outline.queries))
            times = {used: timed_pass(engine, stream, used) for used in ((meter, None) if seed % 2 else (None, meter))}
            ratios.append(times[meter] - times[None])
    return ratios[1:]  # the first round warms the engine up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--platforms", nargs="+", default=["duckdb", "postgresql"])
    parser.add_argument("--scale", type=float, default=0.1)
    parser.add_argument("--rounds", type=int, default=40)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        (data := Path(name) / "data").mkdir()
        for part in range(TPCH.parts(asked.scale)):
            TPCH.generate(asked.scale, part + 1, data)
        print("| platform | geometric mean with the meter over without | 95% interval |\n|---|--:|--:|")
        for platform in asked.platforms:
            ratios = log_ratios(platform, asked.scale, asked.rounds, Path(name))
            low, high = t.interval(0.95, len(ratios) - 1, fmean(ratios), sem(ratios))
            print(f"| {platform} | {exp(fmean(ratios)):.3f} | {exp(low):.3f} to {exp(high):.3f} |", flush=True)


if __name__ == "__main__":
    main()
