"""Load checks and qualifications that have passed, cached for later runs that would repeat exactly the same check."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...contracts.errors import PlatformError
from ...machine.installation import benchgate_build, releases
from ...platforms import auditors
from ...reference.benchmark import QuerySet
from ...reference.outline import Outline
from ...results import method
from ...storage.caches import PASSED_CHECKS
from ...storage.files import sha256, sha256_of_values
from ...storage.signed_cache import Entry
from ...storage.signed_json import private_digest
from ..context import RunContext
from ..evidence import Loaded
from ..plans.auditors import installed_source_engine
from .caches import engine_inputs


@dataclass(frozen=True)
class PassedCheck:
    entry: Entry | None = None  # None if the check is made in every run
    may_reuse: bool = True

    def earlier(self) -> dict[str, Any] | None:
        """The evidence of the run that made the check, marked as reused."""
        if self.entry and self.may_reuse and (kept := self.entry.read()):
            return kept["outcome"] | {"reused": True}
        return None

    def keep(self, evidence: dict[str, Any]) -> None:
        if self.entry:
            PASSED_CHECKS.claim(self.entry.file.parent)
            self.entry.write({"outcome": evidence})


def passed_load_check(run: RunContext, loaded: Loaded) -> PassedCheck:
    return _of_test_database(run, loaded, lambda: "load")


def passed_qualification(run: RunContext, loaded: Loaded) -> PassedCheck:
    if not run.plan.qualifies_apart:
        return _of_test_database(run, loaded, lambda: _questions(run, loaded, run.plan.scale))
    if loaded.platform.local_build:
        return PassedCheck()
    return PassedCheck(_entry(run, loaded, _questions(run, loaded, 1), private_digest(loaded.database.worker.url)))


def kept_rewrite_check(run: RunContext, loaded: Loaded, *inputs: object, asks_tested: bool) -> PassedCheck:
    """Its databases are seeded, so a difference is kept as well as a pass.

    Unless it asks the engine under test, one outcome serves every platform.
    """
    if asks_tested and loaded.platform.local_build:
        return PassedCheck()
    engines = _source_build(run.plan.outline), auditors.installed(), loaded.auditor and loaded.auditor.cache_key
    if not asks_tested:
        return PassedCheck(_entry(run, None, repr(inputs), engines, run.plan.benchmark.tables, releases("sqlglot")))
    return PassedCheck(_entry(run, loaded, repr(inputs), engines, private_digest(loaded.database.worker.url)))


def _of_test_database(run: RunContext, loaded: Loaded, check: Callable[[], object]) -> PassedCheck:
    """These checks also warm the buffers. So they are reused only before a warm-up, and not for one side of two."""
    if not (run.plan.engine.reusable and loaded.file_digests):
        return PassedCheck()
    may_reuse = loaded.reused and run.plan.request.warmup > 0 and not run.side
    return PassedCheck(_entry(run, loaded, check(), loaded.file_digests, loaded.data.contents), may_reuse)


def _questions(run: RunContext, loaded: Loaded, scale: float) -> object:
    """What the engine is asked, and who or what gives the expected answers.

    The adapter's digest stands for its rewriting, which runs only in the worker, where a failure is that query's.
    """
    plan, engine, asked = run.plan, run.plan.engine, []
    for name in plan.queries:
        query, stated = plan.benchmark.query(name, scale, None), plan.benchmark.stated_answer(name)
        texts = [query.statements, query.for_engine(engine).statements]
        asked.append([name, texts, stated and [stated[0].statements, stated[1].to_pylist()]])
    return [
        asked,
        answers_digest(plan.benchmark),
        auditors.installed(),
        _source_build(plan.outline),
        plan.outline.declarations(),
        loaded.auditor and loaded.auditor.cache_key,
    ]


def _source_build(outline: Outline) -> object:
    with suppress(PlatformError):
        return installed_source_engine(outline).engine.installed_build()
    return None


def answers_digest(queries: QuerySet) -> str:
    """Of the expected answers that a benchmark ships, or that a user's workload states."""
    files = (file for file in sorted(queries.folder.glob("[aA]nswers/*")) if file.is_file())
    return sha256_of_values({file.name: sha256(file) for file in files})[:12]


def _entry(run: RunContext, loaded: Loaded | None, *facts: object) -> Entry:
    folder, engine = PASSED_CHECKS.folder(run.plan.outline.name), loaded and engine_inputs(run, loaded.platform)
    return PASSED_CHECKS.entry(folder, engine, benchgate_build(), method.current(), facts)
