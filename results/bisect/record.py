"""The result of a bisection: each release that was tried, and where good turns to bad."""

from typing import Any, Literal

from pydantic import Field

from ...contracts.contests import Symptom
from ...contracts.sample import Record
from ..stored import Rows, Stored


class Trial(Record):
    release: str
    verdict: Literal["good", "bad", "skipped"]
    reason: str
    run_id: str | None = Field(description="Of the stored check or regression check that decided it.")


class Search(Record):
    """What is looked for, and among which releases."""

    symptom: Symptom
    queries: list[str] = Field(description="Those that are tried on each release.")
    releases: list[str] = Field(description="From the good one to the bad one.")


class Bisection(Record):
    last_good: str
    first_bad: str
    skipped: list[str] = Field(description="The releases between the two, any of which may be the first bad one.")


class BisectResult(Stored):
    kind: Literal["bisect"] = "bisect"  # pyright: ignore[reportIncompatibleVariableOverride]
    request: dict[str, Any]
    benchmark: str
    search: Search | None
    trials: list[Trial]
    summary: Bisection | None

    @property
    def parts(self) -> list[str]:
        return [each.run_id for each in self.trials if each.run_id]

    @property
    def title(self) -> str:
        asked = self.request
        return f"Bisection of {self.benchmark} on {asked['platform']}, from {asked['good']} to {asked['bad']}"

    @property
    def finding(self) -> str:
        return f"first bad {self.summary.first_bad}" if self.summary else ""

    def _rows(self) -> Rows:
        run = {"run": self.run.id, "status": self.status}
        return [run | dict(each) for each in self.trials] or [run]
