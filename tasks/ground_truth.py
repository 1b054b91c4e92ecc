"""Rebuild a benchmark's pinned references: python -m benchgate.tasks.ground_truth BENCHMARK [SCALE...]

The answers at scale 1 are written only if both second engines agree on them. Each scale that is named gets its
fingerprints pinned; only the tests against the official digests can show those to be right.
"""

import json
import sys
from pathlib import Path

import polars as pl

from ..contracts.evidence import VerifiedData
from ..platforms.auditors import AUDITORS
from ..platforms.engine import Setup
from ..platforms.worker import Worker
from ..reference.answers import first_mismatch
from ..reference.benchmark import Benchmark
from ..reference.fingerprint import fingerprint
from ..reference.inspection import inspect_file
from ..reference.outline import find_outline
from .dataset import Dataset
from .machine import machine_to_ourselves


def pin_fingerprints(benchmark: Benchmark, scale: float) -> None:
    folder, file = Dataset(benchmark, scale).generate().folder, benchmark.folder / "fingerprints.json"
    pins = json.loads(file.read_text())
    pins[f"{scale:g}"] = {
        table.name: fingerprint(
            inspect_file(benchmark, scale, table, part).row_hash for part in (folder / table.name).glob("*.parquet")
        )
        for table in benchmark.tables
    }
    file.write_text(json.dumps(dict(sorted(pins.items(), key=lambda pin: float(pin[0]))), indent=1) + "\n")


def write_answers(benchmark: Benchmark, scratch: Path) -> None:
    dataset = Dataset(benchmark, 1)
    data = dataset.verify(dataset.generate())
    with _mounted("duckdb", benchmark, data, scratch) as first, _mounted("polars", benchmark, data, scratch) as second:
        for query in (benchmark.query(name, 1, None) for name in benchmark.outline.queries):
            answers = first.answer(query)
            if mismatch := first_mismatch(second.answer(query), answers, benchmark.answer_rules(query)):
                raise SystemExit(f"The engines disagree on {query.id}: {mismatch.description}")
            for statement, answer in enumerate(answers):
                pl.DataFrame(answer).write_parquet(benchmark.answer_file(query.id, statement), mkdir=True)


def _mounted(name: str, benchmark: Benchmark, data: VerifiedData, scratch: Path) -> Worker:
    worker = Worker(AUDITORS[name], Setup(scratch / name), scratch / f"{name}.log", time_limit=3600)
    for table in benchmark.tables:
        worker.load(table, data.tables[table.name].files)
    return worker


def main(name: str, *scales: str) -> None:
    benchmark = find_outline(name).load()
    with machine_to_ourselves("a rebuild of the references", lambda _: None) as scratch:
        for scale in scales:
            pin_fingerprints(benchmark, float(scale))
        write_answers(benchmark, scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
