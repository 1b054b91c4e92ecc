"""Requests for a comparison of platforms, a regression check, a bisection and a scheduled suite."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from ..storage.names import plugins
from .request import (
    PLATFORM_FORM,
    RELEASE,
    AuditorName,
    BenchmarkName,
    ColdTest,
    Concurrency,
    DaskConnection,
    Iterations,
    Label,
    Phases,
    PlatformName,
    Price,
    Queries,
    Request,
    RunRequest,
    RunSeed,
    Scale,
    Settings,
    Skip,
    Streams,
    Timeout,
    Warmup,
    refuse_url,
)

PlatformSpec = Annotated[str, Field(max_length=400)]
BUDGET_SECONDS, BUDGET_ROUNDS = 180, 15
Budget = Annotated[float, Field(ge=0, le=86_400)]


class SharedWork(Request):
    benchmark: BenchmarkName = "tpch"
    scale_factor: Scale = 1
    queries: Queries = []
    skip: Skip = []
    seed: RunSeed = None
    auditor: AuditorName = None
    timeout: Timeout = None
    label: Label = None
    dask: DaskConnection = None

    def run_of(self, contender: str, **more: Any) -> dict[str, Any]:
        """The request for one platform's run, still to be validated."""
        refuse_url(contender, "VALIDATION_INVALID_PLATFORM")
        shared = {name: value for name, value in self if name in RunRequest.model_fields}
        return {**shared, "platform": contender, **more}


class ComparisonRequest(SharedWork):
    """Several platforms or settings, on the same data with the same parameters."""

    platforms: list[PlatformSpec] = Field(min_length=2, max_length=8, description=f"Each as {PLATFORM_FORM}")
    phases: Phases = []
    iterations: Iterations = 3
    warmup: Warmup = 1
    streams: Streams = None
    cold: ColdTest = False
    concurrency: Concurrency = []
    price_per_hour: Price = None
    budget: Budget = Field(default=BUDGET_SECONDS, description="Seconds for rounds that rank close platforms.")

    @field_validator("platforms", mode="before")
    @classmethod
    def _separated(cls, given: Any) -> Any:
        items = [given] if isinstance(given, str) else given
        if not isinstance(items, list | tuple):
            return items
        return [name.strip() for item in map(str, items) for name in platforms_in(item) if name.strip()]


class RegressionRequest(SharedWork):
    """A baseline and a candidate, which take turns on this machine."""

    baseline: PlatformSpec = Field(description=PLATFORM_FORM)
    candidate: PlatformSpec
    rounds: int = Field(default=5, ge=3, le=100, description="The first passes over all the queries.")
    tolerance: float = Field(default=0.1, ge=0.03, le=1, description="The slowdown that 'no change' must rule out.")
    budget: Budget | None = Field(default=None, description="Seconds for further rounds. Default: 180 or more.")

    def budget_after(self, first_rounds_seconds: float) -> float:
        """The default grows with slow queries, because confirming a slowdown takes about 15 rounds at any speed."""
        default = max(BUDGET_SECONDS, BUDGET_ROUNDS * first_rounds_seconds / self.rounds)
        return default if self.budget is None else self.budget


Symptom = Literal["wrong", "slow"]
Release = Annotated[str, Field(pattern=RELEASE, description="A release, such as 1.5.6.")]


class BisectRequest(Request):
    benchmark: BenchmarkName = "tpch"
    platform: PlatformName
    settings: Settings = {}
    good: Release
    bad: Release
    find: Symptom | None = Field(default=None, description="Default: wrong if a query has broken, and otherwise slow.")
    scale_factor: Scale | None = Field(default=None, description="Default: 0.01 for wrong, and 1 for slow.")
    queries: Queries = []
    skip: Skip = []
    seed: RunSeed = None
    timeout: Timeout = None
    budget: Budget | None = Field(default=None, description="Of each regression check.")
    label: Label = None


class WatchRequest(Request):
    """A suite whose runs form a history."""

    run: RunRequest = Field(default_factory=RunRequest)
    confirm: bool = Field(default=True, description="Rerun the earlier version after a slowdown. It is downloaded.")


def platform_spec(request: RunRequest) -> str:
    options = {**request.settings, **({"connection": request.connection} if request.connection else {})}
    options |= {"data": request.data} if request.data else {}
    options |= {"storage": request.storage} if request.storage != "native" else {}
    name = f"{request.platform}@{request.platform_version}" if request.platform_version else request.platform
    return ":".join(filter(None, (name, ",".join(f"{key}={value}" for key, value in options.items()))))


def platforms_in(text: str) -> list[str]:
    """Split a list of platforms at commas. After a colon, a comma separates settings unless a platform follows."""
    names = "|".join(map(re.escape, plugins.platform_names()))
    return re.split(rf",(?=\s*(?:{names})\s*(?:[,@:]|$))" if ":" in text else ",", text, flags=re.IGNORECASE)
