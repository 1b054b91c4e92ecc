"""The result of a run: one immutable JSON document."""

import json
from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from ..contracts.errors import Category
from ..contracts.evidence import PlatformInfo, System
from ..contracts.sample import Record, Sample

Status = Literal["qualified", "trial", "rejected"]


class Failure(Record):
    code: str
    category: Category
    message: str
    likely_cause: str
    action: str
    details: dict[str, Any]


class Verdict(Record):
    name: str
    passed: bool
    text: str


class RunInfo(Record):
    id: str
    timestamp: datetime = Field(description="When the run was started, in UTC.")
    iterations: int
    warmup: int
    streams: int = Field(description="Query streams in each throughput test; 0 if there is none.")
    seed: int | None = Field(description="Null if none was given and the run ended before it needed one.")
    flow_run_id: str | None
    versions: dict[str, str] = Field(description="Of benchgate and of the libraries behind its gates.")


class BenchmarkInfo(Record):
    name: str
    title: str
    scale_factor: float
    phases: list[str]
    queries: list[str]


class Stage(Record):
    status: Literal["passed", "failed"]
    duration_ms: float
    evidence: dict[str, Any] | None


class QueryCounts(Record):
    """Timed executions of queries. A rejected run counts only the failures that its error names."""

    total: int
    passed: int
    failed: int
    audited: int = Field(description="Compared with a second engine's answer, and not empty on both sides.")


class Timing(Record):
    """Of the queries in the power tests."""

    total_ms: float = Field(description="Mean time of one pass.")
    geometric_mean_ms: float = Field(description="Over the queries' mean times.")
    stdev_ms: float | None = Field(description="Of the passes' times; null for a single pass.")


class QueryStatistics(Record):
    """Of one query or refresh function over the power tests."""

    query: str
    mean_ms: float
    stdev_ms: float | None
    cv: float | None = Field(description="Coefficient of variation: deviation over mean.")


class Spread(Record):
    name: str
    iterations: list[float]
    mean: float
    stdev: float


class Metrics(Record):
    """Each of the benchmark's metrics is a further field, null if the run's phases do not give it."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, float | None] = Field(init=False)  # pyright: ignore[reportIncompatibleVariableOverride]

    label: str = Field(description="Must accompany the figures wherever they are shown.")
    iteration: int = Field(description="The lowest-scoring one, whose figures are reported.")
    spread: dict[str, Spread]

    def figures(self) -> list[tuple[float, Spread]]:
        """The headline first."""
        return [(getattr(self, key), spread) for key, spread in self.spread.items()]


class Summary(Record):
    queries: QueryCounts
    timing: Timing | None
    validation: Literal["passed", "failed"]
    tpc_metrics: Metrics | None
    per_query: list[QueryStatistics]


class Result(Record):
    verdicts: list[Verdict]
    format_version: Literal[1] = 1
    status: Status
    trial_reasons: list[str]
    run: RunInfo
    request: dict[str, Any]
    benchmark: BenchmarkInfo
    platform: PlatformInfo
    system: System
    summary: Summary
    phases: dict[str, Stage]
    samples: list[Sample]
    deviations: list[str]
    warnings: list[str]
    error: Failure | None

    @property
    def title(self) -> str:
        platform = f"{self.platform.name} {self.platform.version or ''}".strip()
        return f"{self.benchmark.title} at scale {self.benchmark.scale_factor:g} on {platform}"


if __name__ == "__main__":
    print(json.dumps(Result.model_json_schema(mode="serialization"), indent=1))
