"""What the plans of a check and a profile share: a benchmark's plan up to the load, and one stage after it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from ..jobs.plan import JobPlan
from .benchmark import Plan


@dataclass(frozen=True, kw_only=True)
class UntimedPlan(JobPlan):
    run: Plan  # which stops after the load

    @property
    def name(self) -> str:
        return f"{self.flow}-{self.run.name}"

    @property
    def platforms(self) -> list[str]:
        return self.run.platforms

    @property
    def steps(self) -> int:
        return self.run.steps + 1

    def of_side(self, side: str) -> Plan:
        return self.run

    def hosted_by(self, pythons: Mapping[str, str | None]) -> Self:
        return replace(self, run=self.run.hosted_by(pythons))

    def check_runnable(self) -> None:
        self.run.check_runnable()
