"""The result of a benchmark run: one immutable JSON document."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from ...contracts.counting import counted, first_few
from ...contracts.evidence import PlatformInfo, System, WorkloadInfo
from ...contracts.sample import Record, Sample
from ...reference.outline import Outline, find_outline
from ...workloads.draws import names_in
from ...workloads.recorded import recorded_outline
from ..stored import Failure, Identity, Point, Rows, Stage, Stored, evidence_in
from ..unconfirmed import Unconfirmed, unconfirmed_queries
from .figures import Resources, Summary
from .resumption import Resumption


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
    def scaled(self) -> bool:
        return not self.workload

    @property
    def has_specification(self) -> bool:
        """One fixes the queries and their parameters, of which some select nothing."""
        return not self.workload

    @property
    def work(self) -> str:
        """For titles."""
        return f"{self.title} at scale {self.scale_factor:g}" if self.scaled else self.title

    @property
    def identity(self) -> str | None:
        return self.workload.identity if self.workload else None

    def parameter_names(self, query: str) -> Sequence[str]:
        """Empty where the benchmark gives them none."""
        keys = (self.workload.queries if self.workload else self.outline().parameter_names).get(query, ())
        return names_in(*keys)

    @property
    def weights(self) -> dict[str, float]:
        return self.workload.weights if self.workload else {}

    def outline(self) -> Outline:
        """It needs no folder, and no name to be registered."""
        return recorded_outline(self.name, self.workload) if self.workload else find_outline(self.name)


class FailedQuery(Record):
    """One that `--keep-going` left out. It has no sample, and is not among the benchmark's `queries`."""

    query: str
    stage: str = Field(description="Where it failed, such as qualify, measure or audit; plan if that was known before.")
    error: Failure

    @property
    def reason(self) -> str:
        """For a table whose other columns say which query failed, and where."""
        said = " ".join(self.error.message.split())
        said = re.sub(rf"^{re.escape(self.query)} failed(?: qualification)?: ", "", said)
        is_the_text = self.error.details.get("blamed", "engine") != "engine"
        return f"{said} {self.error.likely_cause} {self.error.action}" if is_the_text else said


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
        return f"{self.benchmark.work} on {self.platform.title(self.request)}"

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
    def unconfirmed(self) -> Unconfirmed:
        audit, qualified, rewrites = map(self.evidence, ("audit", "qualify", "check_rewrites"))
        return unconfirmed_queries(self.benchmark, audit, qualified, rewrites=[rewrites])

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
        if self.platform.design_digest:
            series["design"] = self.platform.design_digest
        if variant := self.platform.variant:
            series["variant"] = f"{variant.name} {variant.digest[:8]}"
        if self.platform.registered:
            series["registration"] = self.platform.registered.digest
        if local := bool(self.run.python or self.platform.local_build):
            series["local_build"] = True
            version += f" (local build{f' {self.platform.commit[:9]}' if self.platform.commit else ''})"
        release, ms = None if local else self.platform.release, self.summary.timing.geometric_mean_ms
        key, started = json.dumps(series, sort_keys=True), self.run.timestamp.isoformat()
        queries = json.dumps({row.query: row.mean_ms for row in self.summary.per_query})
        origin = (self.method_version, self.signature.public_key, self.run_label)
        refreshes = [row.query for row in self.summary.per_query if row.query not in asked.queries]
        return Point(
            key, self.run.id, started, version, release, ms, *origin, queries, list(self.unconfirmed), refreshes
        )

    def power_milliseconds(self) -> dict[str, list[float]]:
        return power_times(self.benchmark.queries, self.samples)

    def evidence(self, stage: str) -> dict[str, Any]:
        return evidence_in(self.phases, stage)

    def _rows(self) -> Rows:
        """A line for each sample. A run without samples still gets one, which says why."""
        run = {
            "run": self.run.id,
            "status": self.status,
            "benchmark": self.benchmark.name,
            "scale_factor": self.benchmark.scale_factor,
            "platform": self.platform.name,
            "version": self.platform.version,
        }
        samples = [
            {**run, **sample.model_dump(), "parameters": json.dumps(sample.parameters)} for sample in self.samples
        ]
        return samples or [{**run, "error": self.error and self.error.code}]


def power_times(queries: list[str], samples: list[Sample]) -> dict[str, list[float]]:
    """The milliseconds of each query, and then of each refresh function, in each power test."""
    times: dict[str, list[float]] = defaultdict(list, {query: [] for query in queries})
    for sample in samples:
        if sample.phase == "power":
            times[sample.query].append(1000 * sample.seconds)
    return {query: ms for query, ms in times.items() if ms}


def failed_in_words(failed: list[FailedQuery]) -> str:
    return f"{first_few([each.query for each in failed])} failed"


def hardware(system: System) -> str:
    return f"{system.cpu}, {counted(system.cores, 'core')}, {system.memory_bytes / 1e9:.0f} GB"
