"""The result of a benchmark run: one immutable JSON document."""

import json
from typing import Any, Literal

from pydantic import ConfigDict, Field

from ..contracts.counting import counted, first_few
from ..contracts.evidence import PlatformInfo, System, WorkloadInfo
from ..contracts.sample import Record, Sample
from ..reference.outline import Outline, find_outline
from ..workloads.recorded import recorded_outline
from . import kinds
from .benchmark.measures import Cold, ConcurrencyLevel, Cost, Resources
from .benchmark.resumption import Resumption
from .stored import Failure, Identity, Point, Stage, Stored


class RunInfo(Identity):
    iterations: int
    warmup: int
    streams: int = Field(description="Query streams in each throughput test; 0 if there is none.")
    seed: int | None = Field(description="Null if none was given and the run ended before it needed one.")
    python: str | None = Field(default=None, description="The other Python that hosted the engine, if one was named.")


class BenchmarkInfo(Record):
    name: str
    title: str
    scale_factor: float
    phases: list[str]
    queries: list[str]
    workload: WorkloadInfo | None = Field(default=None, description="Of a user's workload, whose scale is always 1.")

    @property
    def work(self) -> str:
        """For titles."""
        return self.title if self.workload else f"{self.title} at scale {self.scale_factor:g}"

    @property
    def identity(self) -> str | None:
        return self.workload.identity if self.workload else None

    def outline(self) -> Outline:
        """It needs no folder, and no name to be registered."""
        return recorded_outline(self.name, self.workload) if self.workload else find_outline(self.name)


class QueryCounts(Record):
    """Timed executions, and one for each failed query. A rejected run counts only those that its error names."""

    total: int
    passed: int
    failed: int
    audited: int = Field(description="Compared with a second engine's answer, and not empty on both sides.")
    unconfirmed: int = Field(
        default=0, exclude_if=lambda count: not count, description="No independent engine could run them. Absent if 0."
    )


class FailedQuery(Record):
    """One that `--keep-going` left out. It has no sample, and is not among the benchmark's `queries`."""

    query: str
    stage: str = Field(description="Where it failed, such as qualify, measure or audit; plan if that was known before.")
    error: Failure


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
        """Each metric's value and spread, starting with the benchmark's main metric."""
        return [(getattr(self, key), spread) for key, spread in self.spread.items()]


class Summary(Record):
    queries: QueryCounts
    timing: Timing | None
    validation: Literal["passed", "failed"]
    tpc_metrics: Metrics | None
    per_query: list[QueryStatistics]
    cold: Cold | None = Field(default=None, description="Null unless it was asked for and could be done.")
    concurrency: list[ConcurrencyLevel] = []
    cost: Cost | None = Field(default=None, description="Null without a price.")


class Result(Stored):
    kind: Literal["benchmark"] = "benchmark"  # pyright: ignore[reportIncompatibleVariableOverride]
    trial_reasons: list[str]
    run: RunInfo  # pyright: ignore[reportIncompatibleVariableOverride]
    request: dict[str, Any]
    benchmark: BenchmarkInfo
    platform: PlatformInfo
    system: System
    summary: Summary
    resources: Resources = Resources()
    phases: dict[str, Stage]
    failed_queries: list[FailedQuery] = []
    resumed: Resumption | None = Field(default=None, description="Null unless it resumes an earlier run.")
    samples: list[Sample]
    deviations: list[str]

    @property
    def title(self) -> str:
        platform = f"{self.platform.name} {self.platform.version or ''}".strip()
        return f"{self.benchmark.work} on {platform}"

    @property
    def finding(self) -> str:
        if self.failed_queries:
            return f"{failed_in_words(self.failed_queries)}; {len(self.benchmark.queries)} timed"
        figures = self.summary.tpc_metrics.figures() if self.summary.tpc_metrics else []
        return next((f"{spread.name} {figure:,.1f}" for figure, spread in figures), "no metric")

    @property
    def is_negative(self) -> bool:
        return bool(self.failed_queries)

    @property
    def has_figures(self) -> bool:
        return bool(self.samples or self.summary.timing or self.summary.tpc_metrics or self.summary.per_query)

    @property
    def label(self) -> str | None:
        return self.summary.tpc_metrics.label if self.summary.tpc_metrics else None

    @property
    def settings(self) -> dict[str, str]:
        """Those that the request set, with the values that were in force."""
        return self.request["settings"] | self.platform.overridden

    @property
    def point(self) -> Point | None:
        if self.failed_queries or not (self.summary.timing and self.signature):
            return None
        asked = self.benchmark
        series = {
            "benchmark": asked.name,
            "scale_factor": asked.scale_factor,
            "platform": self.platform.name,
            "settings": self.settings,
            "connection": self.request["connection"],
            "queries": asked.queries if self.request["queries"] or self.request.get("skip") else [],
            "warmed": self.run.warmup > 0,
            "hardware": hardware(self.system),
        } | ({"identity": asked.identity} if asked.workload else {})
        version = str(self.platform.version)
        if self.platform.storage.format != "native":
            series["storage"] = self.platform.storage.format
        if self.platform.data:
            series["data"] = str(self.platform.data)
        if self.platform.registered:
            series["registration"] = self.platform.registered.digest
        if local := bool(self.run.python or self.platform.local_build):
            series["local_build"] = True
            version += f" (local build{f' {self.platform.commit[:9]}' if self.platform.commit else ''})"
        release, ms = None if local else self.platform.release, self.summary.timing.geometric_mean_ms
        key, started = json.dumps(series, sort_keys=True), self.run.timestamp.isoformat()
        queries = json.dumps({row.query: row.mean_ms for row in self.summary.per_query})
        origin = (self.method_version, self.signature.public_key, self.run_label)
        unconfirmed = list(kinds.load(self.kind, "unconfirmed")(self))
        refreshes = [row.query for row in self.summary.per_query if row.query not in asked.queries]
        return Point(key, self.run.id, started, version, release, ms, *origin, queries, unconfirmed, refreshes)

    def power_milliseconds(self) -> dict[str, list[float]]:
        return self.facts().power_milliseconds()

    def facts(self) -> Any:
        """The `Facts` from which it was derived."""
        return kinds.load(self.kind, "facts")(self)


def failed_in_words(failed: list[FailedQuery]) -> str:
    named = first_few([each.query for each in failed])
    return f"{named} failed"


def hardware(system: System) -> str:
    return f"{system.cpu}, {counted(system.cores, 'core')}, {system.memory_bytes / 1e9:.0f} GB"


if __name__ == "__main__":
    print(json.dumps(Result.model_json_schema(mode="serialization"), indent=1))
