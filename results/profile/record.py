"""The profile of one query, taken on demand for a stored run."""

from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import Field

from ...contracts.evidence import PlatformInfo, System
from ..record import BenchmarkInfo
from ..stored import Rows, Stage, Stored
from .operators import Profile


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
