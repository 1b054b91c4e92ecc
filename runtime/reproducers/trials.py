"""Run a failed query again on a subset of the data, on the engine under test and on auditors."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ...contracts.answer_check import Attempt
from ...contracts.errors import BenchgateError
from ...contracts.workload import Query
from ...gates.answer_cache import ExpectedAnswers
from ...gates.auditors import Auditors
from ...gates.meaning import Meaning
from ...gates.query_check import cause_key, failed, judge
from ...gates.shrinking.parts import Part, Subset
from ...gates.shrinking.sandbox import Sandbox
from ...platforms.worker import Worker
from ..context import RunContext
from ..evidence import Loaded
from ..execution.auditing import auditors_for

if TYPE_CHECKING:
    import pyarrow as pa

FOLDER = "reproduce"


class AuditorOn(Auditors):
    """The same rules for comparing answers, on a subset of the data."""

    def __init__(self, like: Auditors, name: str, sandbox: Sandbox, subset: Subset) -> None:
        super().__init__([name], like.benchmark, like.data, like.start)
        self.sandbox, self.subset = sandbox, subset

    def _up_to_date(self, name: str) -> Worker:
        return self.sandbox.holding(self.subset)


@dataclass(frozen=True)
class Shown:
    """A trial in which the failure recurred."""

    failure: Attempt
    found: "list[pa.Table] | None"  # None after an error or a hang
    expected: ExpectedAnswers | None  # None if no auditor gave an answer


class Trials:
    def __init__(self, run: RunContext, loaded: Loaded, query: Query, failure: Attempt) -> None:
        self.run, self.loaded, self.query, self.failure = run, loaded, query, failure
        self.numbers, self.files = count(), WeakKeyDictionary[Part, Path]()
        self.folder = run.folder(FOLDER)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.auditors = auditors_for(run, loaded)
        self.engine = Sandbox(lambda: loaded.database.beside(f"{FOLDER}/engine").worker, self._file_of, drops=True)
        names = sorted(self.auditors.names, key=lambda name: not (failure.against or "").startswith(f"{name} "))
        if isinstance(self.auditors, Meaning) and failure.against:  # no translation has a vote
            names = names[:1]
        self.others = {
            name: Sandbox(partial(self.auditors.start, name), self._file_of, name in self.auditors.platforms)
            for name in names
        }
        self.needs_rows = False  # set once the expected answer has had some, so that the fault stays the same one

    def show(self, subset: Subset, limit: float) -> Shown | None:
        """None unless the query fails on these rows as it did in the check."""
        self.run.job.check_wanted()
        try:
            worker = self.engine.holding(subset)
        except BenchgateError as error:
            return self.loaded.database.raise_if_stopped(error)
        try:
            found = worker.answer_or_error(self.query, limit)
        except BenchgateError as error:
            self.loaded.database.raise_if_stopped(found := error)
        if not isinstance(found, BenchgateError):
            return self._wrong(subset, found) if self.failure.status == "wrong" else None
        again = failed(self.query, found)
        return Shown(again, None, None) if cause_key(again) == cause_key(self.failure) else None

    def confirm(self, subset: Subset, limit: float) -> Shown | None:
        """In new processes. A wrong answer must not be one that a further auditor gives too."""
        self.restart()
        if not (shown := self.show(subset, limit)):
            return None
        if shown.found is None:
            expected = next(filter(None, (self._expected(self._auditor(name, subset)) for name in self.others)), None)
            return Shown(shown.failure, None, expected)
        statuses = (judge(self.query, shown.found, self._auditor(name, subset)).status for name in [*self.others][1:])
        return None if next((each for each in statuses if each != "unconfirmed"), None) == "right" else shown

    def as_sent(self, subset: Subset) -> tuple[str, ...]:
        """The statements as the engine gets them, or before its own rewriting if it cannot be asked."""
        try:
            return self.engine.holding(subset).statements(self.query)
        except BenchgateError as error:
            self.loaded.database.raise_if_stopped(error)
            return self.query.for_engine(self.run.plan.engine).statements

    def restart(self) -> None:
        for sandbox in (self.engine, *self.others.values()):
            sandbox.close()

    def close(self) -> None:
        self.restart()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _wrong(self, subset: Subset, found: "list[pa.Table]") -> Shown | None:
        from ...gates.answers import is_empty

        auditors = self._auditor(next(iter(self.others)), subset)
        again = judge(self.query, found, auditors)
        if again.status != "wrong" or not (expected := self._expected(auditors)):
            return None
        has_rows = not all(map(is_empty, expected.answers))
        if self.needs_rows and not has_rows:
            return None
        self.needs_rows |= has_rows
        return Shown(again, found, expected)

    def _auditor(self, name: str, subset: Subset) -> Auditors:
        return AuditorOn(self.auditors, name, self.others[name], subset)

    def _expected(self, auditors: Auditors) -> ExpectedAnswers | None:
        """Without the sort keys that only the auditor returns."""
        benchmark, [name] = auditors.benchmark, auditors.names
        try:
            answers = auditors.answer(benchmark.with_sort_keys(self.query))
        except BenchgateError as error:
            return self.loaded.database.raise_if_stopped(error)
        rules = benchmark.answer_rules(self.query)
        shown = [rows.select(range(rows.num_columns - own.hidden)) for rows, own in zip(answers, rules, strict=True)]
        return ExpectedAnswers(name, auditors.titles[name].removeprefix(f"{name} "), shown)

    def _file_of(self, part: Part) -> Path:
        """Each has a new name, so that no engine reads a cached copy of an earlier one."""
        if part not in self.files:
            kept = set(self.files.values())
            for stale in (file for file in self.folder.glob("*.parquet") if file not in kept):
                with suppress(OSError):
                    stale.unlink()
            self.files[part] = part.write(self.folder / f"{next(self.numbers)}.parquet")
        return self.files[part]
