"""Run the gate on generated databases for one side of a run: choose its engines, and cache its outcomes."""

from contextlib import ExitStack, closing, suppress
from functools import cache
from typing import Any

from ...contracts.errors import PlatformError
from ...gates.equivalence import Engines, Outcome, compare_texts
from ...gates.equivalence.constraints import read_schema
from ...gates.equivalence.differences import Pair, Text
from ...gates.equivalence.engines import ScratchEngine
from ...reference.outline import Target
from ...workloads.benchmark import Workload
from ..context import RunContext
from ..evidence import Loaded
from ..execution.auditing import start_auditor
from ..execution.passed_checks import kept_rewrite_check
from ..plans.auditors import Auditor, installed_source_engine, is_source_engine, with_own_tables
from .counterexample import described, script

FOLDER = "rewrites"


class RewriteCheck(ExitStack):
    """Its engines are processes of their own. On a user's server, each has a schema of its own."""

    def __init__(self, run: RunContext, loaded: Loaded) -> None:
        super().__init__()
        workload = run.plan.benchmark
        assert isinstance(workload, Workload)
        self.run, self.loaded, self.workload, self.engine = run, loaded, workload, cache(self._engine)
        declared = workload.contents.tables.schema.file
        self.schema = read_schema(workload.tables, declared.sql if declared else "", workload.contents.settings.dialect)

    def outcome(self, query: str) -> dict[str, Any]:
        """The fields of its evidence. With a difference, also its `counterexample` and `script`."""
        workload, plan = self.workload, self.run.plan
        original, own = workload.contents.queries[query], workload.text_instead(query, plan.engine)
        assert own
        draws = workload.spread_of_values(query)
        engines, can_reject = self._engines(is_replacement=own is not workload.rewrite_of(query))
        inputs = query, original, own, draws, self.schema, plan.outline.declarations()
        kept = kept_rewrite_check(self.run, self.loaded, *inputs, asks_tested=engines.target is self.engine(None))
        if earlier := kept.earlier():
            return earlier
        pairs = [
            Pair.of(*(Text.of(workload.of_text(query, t, values), t.dialect, workload.tables) for t in (original, own)))
            for values in draws
        ]
        found = compare_texts(self.schema, pairs, engines, progress=lambda done: self.run.progress(query, done))
        if found.counterexample and not can_reject:
            found = Outcome(0, 0)
        outcome = {"source": own.source, "databases": found.databases, "not_empty": found.not_empty}
        outcome["engine"] = " and ".join(dict.fromkeys([engines.source.title, engines.target.title]))
        if example := found.counterexample:
            outcome["counterexample"] = described(example, self.schema)
            outcome["script"] = script(example, own.source, engines)
        if not found.cut_short:
            kept.keep(outcome)
        return outcome

    def _engines(self, *, is_replacement: bool) -> tuple[Engines[ScratchEngine], bool]:
        """And whether a difference between them is the user's, and not perhaps one of our translation."""
        plan, tested = self.run.plan, self.engine(None)
        duckdb = self.engine("duckdb")
        if is_source_engine(plan.engine, self.loaded.platform.underlying, plan.outline):
            source = tested
        elif name := self._source_engine():
            source = self.engine(name)
        else:  # a rewrite's two translations are what is timed, so a difference between them counts
            return Engines(duckdb if is_replacement else tested, tested, duckdb), not is_replacement
        return Engines(source, tested if is_replacement else source, duckdb), True

    def _source_engine(self) -> str | None:
        plan = self.run.plan
        if plan.auditor and plan.auditor.source and is_source_engine(plan.auditor.engine, None, plan.outline):
            return plan.auditor.name
        with suppress(PlatformError):
            return installed_source_engine(plan.outline).name
        return None

    def _engine(self, name: str | None) -> ScratchEngine:
        """None for the engine under test. It starts when it is first asked."""
        run, named = self.run, self.run.plan.auditor
        if name is None:
            kind, start = run.plan.engine, lambda: self.loaded.database.beside(f"{FOLDER}/engine").worker
        else:
            other: Auditor = named if named and named.source and named.name == name else with_own_tables(name)
            kind, start = other.engine, lambda: start_auditor(run, other, self.loaded.data)
        design = run.plan.outline.design_on(Target(kind, is_timed=False)) if name else run.plan.design
        tables = [table.with_layout(design) for table in self.schema.tables.values()]
        folder = run.folder(FOLDER) / f"rows-{self.engine.cache_info().currsize}"
        return self.enter_context(closing(ScratchEngine(kind, start, tables, folder)))
