"""The plan of a regression check: one benchmark plan for each side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...contracts.contests import RegressionRequest, platform_spec
from ...contracts.errors import BenchgateError
from ...machine.hardware import this_system
from ...results.regression.decision import SIDES
from ...results.regression.derive import RegressionFacts
from ...results.regression_record import RegressionResult
from ..evidence import Confirmed, Loaded
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .benchmark import make_plan
from .capacity import check_fit_at_once
from .of_runs import PlanOfRuns, rounds_warnings


@dataclass(frozen=True)
class RegressionPlan(PlanOfRuns):
    flow = "regression"
    request: RegressionRequest

    @property
    def sides(self) -> Sequence[str]:
        return SIDES

    @property
    def steps(self) -> int:
        return sum(own.stages.index("qualify") + 1 for own in self.runs) + 6

    @property
    def first_rounds(self) -> int:
        return self.request.rounds

    def check_runnable(self) -> None:
        super().check_runnable()
        check_fit_at_once([plan.needs for plan in self.runs], this_system())

    def facts(self, log: EvidenceLog) -> RegressionFacts:
        baseline, candidate = (self.of_side(side).facts(log, side) for side in SIDES)
        loaded, phases = log.last(Loaded, "candidate"), dict(log.stages[""])
        seed = self.request.seed or (loaded.clock_seed if loaded and "interleave" in phases else None)
        request = self.request.model_dump(mode="json")
        return RegressionFacts(request, baseline, candidate, seed, phases=phases, warnings=rounds_warnings(log))

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> RegressionResult:
        return self.result_of(self.facts(log), log, error)

    def result_of(self, facts: RegressionFacts, log: EvidenceLog, error: BenchgateError | None) -> RegressionResult:
        if error:
            return facts.rejected(error)
        [confirmed] = log.all(Confirmed)
        facts.baseline.deviations, facts.candidate.deviations = (confirmed.deviations[side] for side in SIDES)
        return facts.finished(confirmed.all_pairs, confirmed.plans, confirmed.profiles)


def plan_regression(given: Any) -> RegressionPlan:
    request = parse(RegressionRequest, given)
    passes = {"phases": ["power"], "iterations": request.rounds}
    runs = tuple(make_plan(request.run_of(getattr(request, side), **passes)) for side in SIDES)
    names = {side: platform_spec(plan.request) for side, plan in zip(SIDES, runs, strict=True)}
    return RegressionPlan(request.model_copy(update=names), runs)
