"""Rebuild a benchmark's pinned references: python -m benchgate.interfaces.operations.ground_truth BENCHMARK [SCALE...]

The answers at scale 1 are written only if DuckDB and Polars agree on them. Of the shipped answers to timed queries, it
computes those that are missing. Each scale that is named gets its fingerprints pinned, and its files' digests if the
generator always writes the same bytes. Every file is read in full for that. Only the tests against the official
digests can show the fingerprints to be right.
"""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, product
from pathlib import Path
from tempfile import mkdtemp

import polars as pl
import pyarrow as pa

from ...contracts.answers import AnswerRules
from ...contracts.evidence import VerifiedData
from ...contracts.request import RunRequest
from ...contracts.workload import Query, Refresh
from ...gates.aggregates import profile_query
from ...gates.answer_cache import SHIPPED, SHIPPED_BY, AnswerCache, ExpectedAnswers
from ...gates.answers import first_mismatch
from ...gates.auditors import Auditors
from ...gates.data import Dataset, part_files
from ...gates.data.fingerprint import fingerprint
from ...gates.data.inspection import combine, inspect_file
from ...gates.data.pinned_files import write_pinned_files
from ...platforms.auditors import AUDITORS
from ...platforms.engine import Setup
from ...platforms.worker import Worker
from ...reference.benchmark import Benchmark, RunSpec
from ...reference.outline import find_outline
from ...runtime.jobs.machine_lock import machine_lock
from ...storage.caches import REFRESH_SETS
from ...storage.files import sha256
from ...storage.names import plugins

Engines = tuple[Auditors, Auditors]  # DuckDB and Polars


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


@contextmanager
def _engines(benchmark: Benchmark, data: VerifiedData, scratch: Path) -> Iterator[Engines]:
    """DuckDB loads tables of its own, which pays after a few dozen queries."""
    targets = AUDITORS | {"duckdb": plugins.target("duckdb", None)}

    def start(name: str) -> Worker:
        return Worker(targets[name], Setup(Path(mkdtemp(dir=scratch))), scratch / "log", time_limit=3600)

    duckdb, polars = (Auditors([name], benchmark, data, start) for name in SHIPPED_BY)
    with closing(duckdb), closing(polars):
        yield duckdb, polars


def _agreed(query: Query, keyed: Query, rules: Sequence[AnswerRules], engines: Engines) -> list[pa.Table]:
    """DuckDB's answer to `keyed`, which is the query with its sort keys."""
    duckdb, polars = engines
    if mismatch := first_mismatch(polars.answer(query), answers := duckdb.answer(keyed), rules):
        raise SystemExit(f"DuckDB and Polars disagree on {query.id} {query.parameters}: {mismatch.description}")
    return answers


def write_answers(benchmark: Benchmark, engines: Engines) -> None:
    for query in (benchmark.query(name, 1, None) for name in benchmark.outline.queries):
        answers = _agreed(query, benchmark.with_sort_keys(query), benchmark.answer_rules(query), engines)
        for statement, answer in enumerate(answers):
            named = pl.DataFrame(answer.rename_columns(_distinct(answer.column_names)))
            named.write_parquet(benchmark.answer_file(query.id, statement), mkdir=True)


def shipped_answers(benchmark: Benchmark, phases: tuple[str, ...], engines: Engines) -> dict[str, bytes]:
    """All that the audit may ask of the shipped queries, and of the refreshed tables, in a default run of `phases`."""
    cache, found = AnswerCache(benchmark.outline.name, engines[0].data, shipped=benchmark.shipped_answers_file), {}

    def ship(query: Query, keyed: Query, rules: Sequence[AnswerRules]) -> None:
        if (key := cache.shipped_key(keyed)) not in cache.shipped:
            answers = _agreed(query, keyed, rules, engines)
            who = " and ".join(title for each in engines for title in each.titles.values())
            cache.shipped[key] = ExpectedAnswers(SHIPPED, f"on which {who} agreed", answers).to_bytes()
        found[key] = cache.shipped[key]

    ids, iterations = benchmark.shipped_queries, RunRequest().iterations
    protocol = RunSpec(1, phases, ids, iterations, 0, benchmark.outline.check_streams(1, None, iterations), seed=1)
    for planned in benchmark.passes(protocol, REFRESH_SETS.folder(benchmark.outline.name, 1)):
        changed = set()
        for operation in planned.operations:
            if isinstance(operation, Refresh):
                changed |= {change.table for change in operation.changes}
                for each in (cache, *engines):
                    each.refresh(operation)
                continue
            for query in (benchmark.query(operation.id, 1, None), *benchmark.other_queries(operation.id, 1, 1)):
                ship(query, benchmark.with_sort_keys(query), benchmark.answer_rules(query))
        for table, keys_only in product([each for each in benchmark.tables if each.name in changed], (True, False)):
            ship(query := profile_query(table, keys_only=keys_only), query, [AnswerRules(())] * len(query.statements))
    return found


def _distinct(names: list[str]) -> list[str]:
    return [f"{name} {index + 1}" if name in names[:index] else name for index, name in enumerate(names)]


def main(name: str, *scales: str) -> None:
    benchmark = find_outline(name).load()
    with machine_lock("a rebuild of the references", lambda _: None) as scratch:
        for scale in scales:
            pin_data(benchmark, float(scale))
        dataset, shipped = Dataset(benchmark, 1), {}
        data = dataset.verify(dataset.generate())
        with _engines(benchmark, data, scratch) as engines:
            write_answers(benchmark, engines)
        timed = [(phase,) for phase in benchmark.outline.phases if phase not in ("generate", "load")]
        for phases in accumulate(timed) if benchmark.shipped_queries else ():  # a run may end after any of them
            with _engines(benchmark, data, scratch) as engines:
                shipped |= shipped_answers(benchmark, phases, engines)
        if shipped:
            rows = pl.DataFrame({"key": list(shipped), "answers": list(shipped.values())})
            rows.write_parquet(benchmark.shipped_answers_file, compression_level=19, statistics=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
