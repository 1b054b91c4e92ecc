"""The plans of jobs that make whole benchmark runs: a comparison, and a scheduled run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ...contracts.contests import ComparisonRequest, WatchRequest, platform_spec
from ...contracts.errors import BenchgateError, invalid
from ...results.benchmark.warnings import audit_warnings
from ...results.comparison.derive import ComparisonFacts, FurtherRounds, doubt_about_rounds
from ...results.comparison.settling import FIRST_ROUNDS
from ...results.comparison_record import ComparisonResult, FailedRun
from ...results.record import Result
from ...results.stored import Failure, Identity, failed_stage
from ..evidence import Audited, CloseRuns, FurtherTimings, RoundsStopped, Screened
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .auditors import find_auditor, is_source_engine
from .benchmark import Plan, make_plan
from .of_runs import PlanOfRuns, rounds_warnings

DISCREDITING = ("BENCHMARK_VALIDATION_FAILED", "TIMING_VERIFICATION_FAILED")


@dataclass(frozen=True)
class ComparisonPlan(PlanOfRuns):
    flow, needs_machine = "comparison", False
    first_rounds = FIRST_ROUNDS
    request: ComparisonRequest

    @property
    def sides(self) -> Sequence[str]:
        return self.request.platforms

    @property
    def steps(self) -> int:
        return len(self.runs) + 1

    def of_side(self, side: str) -> Plan:
        return self._in_turns[self.sides.index(side)]

    @cached_property
    def _in_turns(self) -> list[Plan]:
        """For the platforms' further rounds, which time queries alone."""
        return [replace(own, phases=own.phases[: own.phases.index("power") + 1], streams=0) for own in self.runs]

    def narrowed(self, queries: Sequence[str]) -> Self:
        """To those that every platform got right, which must then pass every gate again."""
        requests = (own.request.model_copy(update={"keep_going": False}) for own in self.runs)
        runs = (
            replace(own, request=request, queries=tuple(queries))
            for own, request in zip(self.runs, requests, strict=True)
        )
        return replace(self, runs=tuple(runs))

    def discredited(self, log: EvidenceLog, error: Failure) -> str | None:
        """The platform that gave a wrong or cached answer in the further rounds. Its own run then ranks nothing.

        A crash discredits nobody: with several engines loaded, the machine may have run out of memory.
        """
        at_gates = (side for side in self.sides if failed_stage(log.stages[side]))
        return (error.details.get("side") or next(at_gates, None)) if error.code in DISCREDITING else None

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> ComparisonResult:
        results, begun = log.all(Result), {child.id: child.timestamp for child in log.all(Identity)}
        request = self.request.model_dump(mode="json") | ({"seed": results[0].run.seed} if results else {})
        outline = self.run.outline
        facts = ComparisonFacts(log.identity, request, outline.title, begun, results, scaled=outline.scaled)
        facts.failed, facts.phases = log.all(FailedRun), dict(log.stages[""])
        if error:
            return facts.rejected(error)
        [close] = log.all(CloseRuns)
        if stopped := log.last(RoundsStopped):
            facts.why_no_rounds = f"The further rounds were discarded, as they ended with {stopped.error.code}."
            facts.why_no_rounds += f" {stopped.error.message}"
        elif audited := log.last(Audited):
            [first], [timed] = log.all(Screened), log.all(FurtherTimings)
            gates = {name: dict(log.stages[name]) for name in close.platforms}
            work = self.of_side(side := close.platforms[0]).facts(log, side).benchmark
            work = work.model_copy(update={"queries": close.queries})
            warnings = [f"In turns: {each}" for each in (*rounds_warnings(log), *audit_warnings(dict(audited)))]
            if doubt := doubt_about_rounds(work, facts.phases):
                facts.why_no_rounds = f"The further rounds were discarded, as {doubt}."
            else:
                facts.further = FurtherRounds(work, timed.turns, first.seed, gates, warnings)
        else:
            facts.why_no_rounds = close.obstacle
        return facts.finished()


def plan_comparison(given: Any) -> ComparisonPlan:
    request = parse(ComparisonRequest, given)
    runs = tuple(_plan_of(request, contender) for contender in request.platforms)
    _check_timed(runs[0])
    names = [platform_spec(plan.request) for plan in runs]
    if twice := next((name for name in names if names.count(name) > 1), None):
        action = (
            f"Name each once. To see this machine's noise: benchgate regress --baseline {twice} --candidate {twice}"
        )
        raise invalid("platforms", f"{twice} is named twice.", action)
    return ComparisonPlan(request.model_copy(update={"platforms": names}), runs)


def _plan_of(request: ComparisonRequest, contender: str) -> Plan:
    """The user's own server may be named to say what the queries mean, and be compared too."""
    if request.auditor and (plan := make_plan(request.run_of(contender, auditor=None))).outline.dialect:
        engines = plan.engine, find_auditor(request.auditor, plan.outline).engine
        if all(is_source_engine(engine, None, plan.outline) for engine in engines):
            return plan
    return make_plan(request.run_of(contender))


def plan_watch(given: Any) -> WatchRequest:
    request = parse(WatchRequest, given)
    _check_timed(make_plan(request.run))
    return request


def _check_timed(plan: Plan) -> None:
    if "power" not in plan.phases:
        raise invalid("phases", "These phases time nothing, so there would be nothing to compare.", "Add power.")
