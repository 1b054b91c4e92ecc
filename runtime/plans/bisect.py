"""The plan of a bisection, which makes a check or a regression check for each release that it tries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from packaging.version import Version

from ...contracts.contests import BisectRequest, SharedWork, platform_spec
from ...contracts.errors import BenchgateError, invalid
from ...contracts.request import RunRequest
from ...results.bisect.derive import bisect_result
from ...results.bisect.record import BisectResult, Search, Trial
from ..jobs.evidence_log import EvidenceLog
from ..request_parsing import parse
from .answer_check import CheckPlan, plan_check
from .of_runs import PlanOfRuns
from .regression import RegressionPlan, plan_regression


@dataclass(frozen=True)
class BisectPlan(PlanOfRuns):
    """Its one run is that of a check of the good release."""

    flow, needs_machine = "bisect", False
    request: BisectRequest

    @property
    def name(self) -> str:
        return f"{self.flow}-{self.run.outline.name}-{self.request.platform}"

    @property
    def steps(self) -> int:
        """A guess: the two ends, and the trials that 32 releases need."""
        return 8

    @property
    def trial_reasons(self) -> list[str]:
        return ["a bisection gives no metric"]

    def check(self, release: str, queries: Sequence[str] = ()) -> CheckPlan:
        return _check(self.request, release, queries)

    def regression(self, release: str, queries: Sequence[str] = ()) -> RegressionPlan:
        """Against the good release."""
        baseline, candidate = (_spec(self.request, each) for each in (self.request.good, release))
        sides = {"baseline": baseline, "candidate": candidate, "budget": self.request.budget}
        return plan_regression(_work(self.request, queries) | sides)

    def check_runnable(self) -> None:
        self.check(self.request.bad).check_runnable()
        if self.request.find == "slow":
            self.regression(self.request.bad).check_runnable()

    def result(self, log: EvidenceLog, error: BenchgateError | None = None) -> BisectResult:
        request, title = self.request.model_dump(mode="json"), self.run.outline.title
        return bisect_result(log.identity, request, title, log.last(Search), log.all(Trial), error)


def plan_bisect(given: Any) -> BisectPlan:
    request = parse(BisectRequest, given)
    if Version(request.good) == Version(request.bad):
        raise invalid("bad", "The good and the bad release are the same.", "Name two releases.")
    return BisectPlan(request, _check(request, request.good, ()).runs)


def _check(request: BisectRequest, release: str, queries: Sequence[str]) -> CheckPlan:
    return plan_check(_work(request, queries) | {"platform": _spec(request, release)})


def _work(request: BisectRequest, queries: Sequence[str]) -> dict[str, Any]:
    work = {name: value for name, value in request if name in SharedWork.model_fields and value is not None}
    return work | ({"queries": list(queries), "skip": []} if queries else {})


def _spec(request: BisectRequest, release: str) -> str:
    return platform_spec(RunRequest(platform=request.platform, platform_version=release, settings=request.settings))
