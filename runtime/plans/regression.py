"""The plan of a regression check: one benchmark plan for each side."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ...contracts.contests import RegressionRequest, platform_spec
from ...contracts.errors import BenchgateError
from ...machine.hardware import this_system
from ...results.regression.decision import SIDES
from ...results.regression.derive import RegressionFacts
from ...results.regression_record import RegressionResult
from ..evidence import Confirmed, Loaded
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .benchmark import Plan, make_plan
from .capacity import check_fit_at_once
from .rounds import SeveralEngines, rounds_warnings


@dataclass(frozen=True)
class RegressionPlan(SeveralEngines):
    flow = "regression"
    request: RegressionRequest
    runs: tuple[Plan, ...]  # the baseline's and the candidate's

    @property
    def steps(self) -> int:
        return sum(own.stages.index("qualify") + 1 for own in self.runs) + 6

    @property
    def first_rounds(self) -> int:
        return self.request.rounds

    def of_side(self, side: str) -> Plan:
        return self.runs[SIDES.index(side)]

    def hosted_by(self, pythons: Mapping[str, str | None]) -> Self:
        return replace(self, runs=tuple(self.of_side(side).hosted_by({"": pythons.get(side)}) for side in SIDES))

    def check_runnable(self) -> None:
        for plan in self.runs:
            plan.check_runnable()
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
