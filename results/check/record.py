"""The result of a check: every attempt, and each query's status. It holds no timing of a query."""

import json
from typing import Any, Literal

from pydantic import Field

from ...contracts.answer_check import FAILURES, Attempt, Case, QueryStatus
from ...contracts.evidence import PlatformInfo, System
from ...contracts.sample import Record
from ..record import BenchmarkInfo, RunInfo
from ..stored import Rows, Stage, Stored


class QueryOutcome(Record):
    """`cause` and `detail` are those of the first attempt that has the query's status."""

    query: str
    status: QueryStatus
    attempts: int
    with_status: int = Field(description="How many of the attempts have that status.")
    cause: str
    detail: str
    empty: bool = Field(description="Every answer was empty on both engines, which proves nothing.")
    known: bool = Field(description="It fails as the request expected.")

    @property
    def failed(self) -> bool:
        return self.status in FAILURES


class Cause(Record):
    status: QueryStatus
    cause: str
    queries: list[str]


class CheckSummary(Record):
    totals: dict[str, int] = Field(description="The number of queries of each status.")
    per_query: list[QueryOutcome]
    causes: list[Cause] = Field(description="The queries that are not right, grouped by cause.")
    new_failures: list[str] = Field(description="Those that were not expected. Any one fails the check.")
    now_passing: list[str] = Field(description="Those that were expected to fail, and are right.")

    @property
    def finding(self) -> str:
        return ", ".join(
            f"{count} {status}{'s' * (count > 1 and status in ('error', 'timeout'))}"
            for status, count in self.totals.items()
            if count or status == "right"
        )


class CheckResult(Stored):
    figures_in = ("summary", "attempts")
    kind: Literal["check"] = "check"  # pyright: ignore[reportIncompatibleVariableOverride]
    run: RunInfo = Field(description="Its iterations are the seeds.")  # pyright: ignore
    trial_reasons: list[str]
    request: dict[str, Any]
    benchmark: BenchmarkInfo
    platform: PlatformInfo
    system: System
    phases: dict[str, Stage]
    summary: CheckSummary | None
    attempts: list[Attempt]
    cases: list[Case] = Field(description="The scripts that --reproduce wrote.")

    @property
    def title(self) -> str:
        return f"Check of {self.benchmark.work} on {self.platform.title(self.request)}"

    @property
    def is_negative(self) -> bool:
        return bool(self.summary and self.summary.new_failures)

    @property
    def shown_status(self) -> str:
        """Its status is `trial` whatever it finds."""
        if not self.summary:
            return self.status
        return "failed" if self.is_negative else "unconfirmed" if self.summary.totals["unconfirmed"] else "passed"

    def _rows(self) -> Rows:
        run, fields = {"run": self.run.id}, {"query", "seed", "status", "cause", "detail", "against", "empty"}
        lines = [
            {**run, **each.model_dump(include=fields), "parameters": json.dumps(each.parameters)}
            for each in self.attempts
        ]
        return lines or [{**run, "status": self.status, "error": self.error and self.error.code}]
