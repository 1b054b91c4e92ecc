"""Hold answers against those of a second engine, which reads the verified files."""

from dataclasses import asdict, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from ..contracts.errors import BenchgateError, ExecutionError
from ..contracts.evidence import VerifiedData
from ..contracts.workload import Operation, Query, Refresh
from ..platforms.worker import Worker
from .run import Run

if TYPE_CHECKING:
    import pyarrow as pa

    from ..reference.answers import Mismatch


class SecondEngine:
    def __init__(self, run: Run, data: VerifiedData) -> None:
        self.run = run
        self.data = data
        self.name = run.plan.engine.auditor
        self.refreshes: list[Refresh] = []
        self.worker = self._start(self.name)

    @property
    def title(self) -> str:
        return f"{self.name} {self.worker.info.version}"

    def refresh(self, refresh: Refresh) -> None:
        self.answer(refresh)
        self.refreshes.append(refresh)

    def answer(self, operation: Operation) -> "list[pa.Table]":
        try:
            return self.worker.answer(operation)
        except BenchgateError as error:
            raise ExecutionError(
                "SECOND_ENGINE_FAILED",
                f"{self.title} could not compute the answer to compare with. {error.message}",
                "It ran out of memory, or cannot run this statement. The engine under test may well be right.",
                "No answer goes unchecked, so retry with more free memory or a smaller scale.",
            ) from error

    def mismatch(self, query: Query, found: "list[pa.Table]", *, qualifying: bool = False) -> "Mismatch | None":
        from ..reference.answers import first_mismatch, without_limit

        rules = self.run.benchmark.answer_rules(query)
        mismatch = first_mismatch(found, self.answer(query), rules, qualifying=qualifying)
        if mismatch and any(rule.limit for rule in rules):
            # The limit may have cut a run of tied rows, and each engine is free to cut it differently.
            whole = replace(query, statements=tuple(map(without_limit, query.statements)))
            return first_mismatch(found, self.answer(whole), rules, qualifying=qualifying)
        return mismatch

    def close(self) -> None:
        self.worker.close()

    def _start(self, name: str) -> Worker:
        worker = self.run.start_auditor(name, Path(mkdtemp(dir=self.run.scratch)))
        for table in self.run.benchmark.tables:
            worker.load(table, self.data.tables[table.name].files)
        return worker


def wrong_answer(what: str, query: Query, mismatch: "Mismatch", **details: object) -> ExecutionError:
    cause = "The engine, or one of its settings, computes this query wrongly."
    if mismatch.row is None:
        cause += " Missing or extra rows often come from padded text, or from how it treats outer joins and NULL."
    else:
        cause += " Wrong values often come from floating point in place of decimals, or from a different sort."
    return ExecutionError(
        "BENCHMARK_VALIDATION_FAILED",
        f"{what}: {mismatch.description}.",
        cause,
        "A retry will not help. Print the SQL with `benchgate query`, and correct the engine or its settings.",
        query=query.id,
        parameters=list(query.parameters),
        **{name: value for name, value in asdict(mismatch).items() if name != "description"},
        **details,
    )
