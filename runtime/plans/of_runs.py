"""What the plans of jobs share that are made of benchmark plans, one for each side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ...results.benchmark.warnings import other_load_warnings
from ..evidence import Rounds, Screened
from ..jobs.evidence_log import EvidenceLog
from ..jobs.plan import JobPlan
from .benchmark import Plan

ONE_PROCESS = (
    "The {} kept one process throughout, as it is a server or loads too slowly to restart. A process can be a few "
    "percent slower than the next by chance, so repeat the rounds before trusting a small difference."
)


@dataclass(frozen=True)
class PlanOfRuns(JobPlan):
    request: Any
    runs: tuple[Plan, ...]

    @property
    def sides(self) -> Sequence[str]:
        """A name for each run. The only one of a check or a profile has none."""
        return [""]

    @property
    def run(self) -> Plan:
        return self.runs[0]

    @property
    def name(self) -> str:
        return f"{self.flow}-{self.run.work}-{'-'.join(dict.fromkeys(self.platforms))}"

    @property
    def platforms(self) -> list[str]:
        return [plan.request.platform for plan in self.runs]

    @property
    def steps(self) -> int:
        return self.run.steps + 1

    @property
    def trial_reasons(self) -> list[str]:
        return self.run.trial_reasons

    def of_side(self, side: str) -> Plan:
        return self.runs[self.sides.index(side)]

    def hosted_by(self, pythons: Mapping[str, str | None]) -> Self:
        runs = (plan.hosted_by({"": pythons.get(side)}) for side, plan in zip(self.sides, self.runs, strict=True))
        return replace(self, runs=tuple(runs))

    def check_runnable(self) -> None:
        for plan in self.runs:
            plan.check_runnable()


def rounds_warnings(log: EvidenceLog) -> list[str]:
    if not (first := log.last(Screened)):
        return []
    kept = [ONE_PROCESS.format(side) for side in first.loads if side not in first.restarted]
    return [*kept, *other_load_warnings(max(each.other_load for each in log.all(Rounds)))]
