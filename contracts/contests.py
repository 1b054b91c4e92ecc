"""Requests for a comparison of platforms, a regression check, a try, a bisection and a scheduled suite."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from .errors import invalid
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
    Metavar,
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
    VariantName,
    Warmup,
    refuse_url,
    split_platform,
)

PlatformSpec = Annotated[str, Metavar("PLATFORM"), Field(max_length=400)]
BUDGET_SECONDS, BUDGET_ROUNDS = 180, 15
Seconds = Annotated[float, Field(ge=0, le=86_400)]
Budget = Annotated[Seconds | None, Metavar("S")]
RoundsBudget = Annotated[
    Budget,
    Field(
        description="Seconds for further rounds, until the verdict is settled. Default: 180, or 15 rounds if longer."
    ),
]
FirstRounds = Annotated[int, Field(ge=3, le=100, description="3 to 100 passes of each side before any verdict.")]
Tolerance = Annotated[
    float, Metavar("SHARE"), Field(ge=0.03, le=1, description="The slowdown that 'no change' must rule out.")
]
Symptom = Literal["wrong", "slow"]
Release = Annotated[str, Metavar("VERSION"), Field(pattern=RELEASE)]


class SharedWork(Request):
    benchmark: BenchmarkName = "tpch"
    scale_factor: Scale = 1.0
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

    platforms: list[PlatformSpec] = Field(min_length=2, max_length=8, description=f"2 to 8, each as {PLATFORM_FORM}")
    phases: Phases = []
    iterations: Iterations = 3
    warmup: Warmup = 1
    streams: Streams = None
    cold: ColdTest = False
    concurrency: Concurrency = []
    price_per_hour: Price = None
    budget: Annotated[Seconds, Metavar("S")] = Field(
        default=BUDGET_SECONDS, description="Seconds for rounds that rank close platforms; 0 for none."
    )
    keep_going: bool = Field(
        default=False, description="Rank on the queries that all get right, and list the others. That makes a trial."
    )

    @field_validator("platforms", mode="before")
    @classmethod
    def _separated(cls, given: Any, info: ValidationInfo) -> Any:
        items = [given] if isinstance(given, str) else given
        if not isinstance(items, list | tuple):
            return items
        return platforms_in(map(str, items), info.context["platforms"] if info.context else ())


class RegressionRequest(SharedWork):
    """A baseline and a candidate, which take turns on this machine."""

    baseline: PlatformSpec = Field(description=PLATFORM_FORM)
    candidate: PlatformSpec = Field(description="In the same form. The baseline again measures this machine's noise.")
    rounds: FirstRounds = 5
    tolerance: Tolerance = 0.1
    budget: RoundsBudget = None

    def budget_after(self, first_rounds_seconds: float) -> float:
        """The default grows with slow queries, because confirming a slowdown takes about 15 rounds at any speed."""
        default = max(BUDGET_SECONDS, BUDGET_ROUNDS * first_rounds_seconds / self.rounds)
        return default if self.budget is None else self.budget


class TryRequest(SharedWork):
    """One change to a workload or to a platform's settings, against the same platform without it."""

    benchmark: BenchmarkName  # pyright: ignore[reportGeneralTypeIssues]
    variant: VariantName = None
    settings: Settings = Field(default={}, description="Engine settings to try, such as threads=2.")
    platform: Annotated[PlatformSpec | None, Metavar("PLATFORM")] = Field(
        default=None, description="Where to try it, with any settings for both sides. Default: the source engine."
    )
    rounds: FirstRounds = 5
    tolerance: Tolerance = 0.1
    budget: RoundsBudget = None

    @model_validator(mode="before")
    @classmethod
    def _platform_in_parts(cls, given: Any) -> Any:
        """The settings in the platform's name stay there, as they are for both sides. A variant is the change."""
        if not (isinstance(given, Mapping) and isinstance(text := given.get("platform"), str)):
            return given
        if (variant := split_platform(text)[1].get("variant")) and given.get("variant") not in (None, variant):
            raise invalid("variant", "One variant is in the platform's name and another beside it.", "Give it once.")
        return {**given, "variant": variant} if variant else given


class BisectRequest(SharedWork):
    """Two releases of an engine, between which a query became wrong or slow."""

    platform: PlatformName = Field(description="An embedded engine, as NAME[:KEY=VALUE,...].")
    good: Release = Field(description="A release without the fault, such as 1.4.0. It may be the later of the two.")
    bad: Release = Field(description="A release with the fault.")
    find: Annotated[Symptom | None, Metavar("FAULT")] = Field(
        default=None, description="wrong or slow. Default: wrong if a query has broken, and otherwise slow."
    )
    scale_factor: Annotated[Scale | None, Metavar("S")] = Field(  # pyright: ignore[reportIncompatibleVariableOverride]
        default=None, description="About 1 GB of data per unit. Default: 0.01 for wrong, and 1 for slow."
    )
    settings: Settings = {}
    budget: Budget = Field(default=None, description="Seconds for each regression check's further rounds.")

    @model_validator(mode="before")
    @classmethod
    def _only_settings_in_the_platform(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and split_platform(str(given.get("platform")))[1].keys() - {"settings"}:
            action = "Leave it out: --good and --bad name releases of an embedded engine."
            raise invalid("platform", "The platform of a bisection has a version or a connection.", action)
        return given


class WatchRequest(Request):
    """A suite whose runs form a history."""

    run: RunRequest = Field(default_factory=RunRequest, description="What to run on the schedule.")
    confirm: bool = Field(default=True, description="Rerun the earlier version after a slowdown. It is downloaded.")


def platform_spec(request: RunRequest) -> str:
    options = {**request.settings, **({"connection": request.connection} if request.connection else {})}
    options |= {"data": request.data} if request.data else {}
    options |= {"storage": request.storage} if request.storage != "native" else {}
    options |= {"variant": request.variant} if request.variant else {}
    name = f"{request.platform}@{request.platform_version}" if request.platform_version else request.platform
    return ":".join(filter(None, (name, ",".join(f"{key}={value}" for key, value in options.items()))))


def platforms_in(texts: Iterable[str], known: Iterable[str]) -> list[str]:
    """Split lists of platforms at commas and spaces. After a colon, those end one only if a known name follows."""
    before_name = rf"[,\s]+(?=(?:{'|'.join(map(re.escape, known)) or '(?!)'})(?:[,@:\s]|$))"
    tight = (re.sub(r"\s*([@:=])\s*", r"\1", text) for text in texts)
    parts = (re.split(before_name if ":" in text else r"[,\s]", text, flags=re.IGNORECASE) for text in tight)
    return [name.strip() for part in parts for name in part if name.strip()]
