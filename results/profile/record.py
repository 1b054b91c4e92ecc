"""The profile of one query, taken on demand for a stored run."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import Field

from ...contracts.evidence import PlatformInfo, System
from ..record import BenchmarkInfo
from ..stored import Rows, Stage, Stored
from ..verdicts import Verdict, check, differences
from .operators import Profile

GATES = ("verify_data", "verify_load", "profile")


class ProfileResult(Stored):
    kind: Literal["profile"] = "profile"  # pyright: ignore[reportIncompatibleVariableOverride]
    request: dict[str, Any] = Field(description="The whole id of the run that it is for, and the query.")
    run_started: datetime = Field(description="When that run was started.")
    benchmark: BenchmarkInfo
    platform: PlatformInfo
    system: System
    phases: dict[str, Stage]
    summary: Profile | None

    @property
    def listed_at(self) -> datetime:
        """Under the run that it is for."""
        return self.run_started - timedelta(microseconds=1)

    @property
    def becomes_latest(self) -> bool:
        return False

    @property
    def title(self) -> str:
        return f"Profile of {self.request['query']}, {self.benchmark.work} on {self.platform.title(self.request)}"

    def _rows(self) -> Rows:
        run = {"run": self.run.id, "status": self.status, "query": self.request["query"]}
        return [run | dict(each) for each in (self.summary.operators if self.summary else ())] or [run]


def checks(result: ProfileResult) -> list[Verdict]:
    """Its figures are the engine's own, so only what it was taken on can be verified."""
    return [check("evidence", _problems(result), "It was taken on verified data, and claims no benchmark figure.")]


def _problems(result: ProfileResult) -> Iterator[str]:
    yield from differences("status", result.status, "trial")
    passed = [name for name, stage in result.phases.items() if stage.status == "passed"]
    yield from (f"it has not passed {gate}" for gate in GATES if gate not in passed)
