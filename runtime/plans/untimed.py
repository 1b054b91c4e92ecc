"""What the plans of a check and a profile share: a benchmark's plan up to the load, and one stage after it."""

from ...tasks.launch import Launch
from ..jobs.plan import JobPlan
from .benchmark import Plan


class UntimedPlan(JobPlan):
    run: Plan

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

    def check_runnable(self, launch: Launch | None = None) -> None:
        self.run.check_runnable(launch)
