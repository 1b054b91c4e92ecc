"""Rebuild a benchmark's pinned references: python -m benchgate.interfaces.operations.ground_truth BENCHMARK [SCALE...]

The answers at scale 1 are written only if DuckDB and Polars agree on them. Each scale that is named gets its
fingerprints pinned, and its files' digests if the generator always writes the same bytes. Every file is read in full
for that. Only the tests against the official digests can show the fingerprints to be right.
"""

import json
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import polars as pl

from ...gates.answers import first_mismatch
from ...gates.data import Dataset, part_files
from ...gates.data.fingerprint import fingerprint
from ...gates.data.inspection import combine, inspect_file
from ...gates.data.pinned_files import write_pinned_files
from ...gates.load import load_tables
from ...platforms.auditors import AUDITORS
from ...platforms.engine import Setup
from ...platforms.worker import Worker
from ...reference.benchmark import Benchmark
from ...reference.outline import find_outline
from ...runtime.jobs.machine_lock import machine_lock
from ...storage.files import sha256


def pin_data(benchmark: Benchmark, scale: float) -> None:
    folder, file = Dataset(benchmark, scale).generate().folder, benchmark.folder / "fingerprints.json"
    pins = json.loads(file.read_text())
    files = {part: table for table in benchmark.tables for part in part_files(folder, table)}
    reports = {part: inspect_file(benchmark, scale, table, part) for part, table in files.items()}
    pins[f"{scale:g}"] = {
        table.name: fingerprint(each["row_hash"] for each in reports.values() if each["table"] == table.name)
        for table in benchmark.tables
    }
    file.write_text(json.dumps(dict(sorted(pins.items(), key=lambda pin: float(pin[0]))), indent=1) + "\n")
    combine(benchmark, scale, list(reports.values()))
    if benchmark.same_bytes:
        write_pinned_files(benchmark, scale, {sha256(part): report for part, report in reports.items()})


def write_answers(benchmark: Benchmark, scratch: Path) -> None:
    dataset = Dataset(benchmark, 1)
    data = dataset.verify(dataset.generate())
    with ExitStack() as workers:

        @cache
        def engine(name: str) -> Worker:
            target = AUDITORS[name]
            worker = workers.enter_context(Worker(target, Setup(scratch / name), scratch / "log", time_limit=3600))
            load_tables(worker, benchmark.tables, data)
            return worker

        for query in (benchmark.query(name, 1, None) for name in benchmark.outline.queries):
            answers = engine("duckdb").answer(benchmark.with_sort_keys(query))
            if mismatch := first_mismatch(engine("polars").answer(query), answers, benchmark.answer_rules(query)):
                raise SystemExit(f"DuckDB and Polars disagree on {query.id}: {mismatch.description}")
            for statement, answer in enumerate(answers):
                named = pl.DataFrame(answer.rename_columns(_distinct(answer.column_names)))
                named.write_parquet(benchmark.answer_file(query.id, statement), mkdir=True)


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} {index + 1}" if name in names[:index] else name for index, name in enumerate(names)]


def main(name: str, *scales: str) -> None:
    benchmark = find_outline(name).load()
    with machine_lock("a rebuild of the references", lambda _: None) as scratch:
        for scale in scales:
            pin_data(benchmark, float(scale))
        write_answers(benchmark, scratch)


if __name__ == "__main__":
    main(*sys.argv[1:])
