"""What a run has recorded so far: its request, evidence and samples. Its result is derived from these."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...contracts.evidence import PlatformInfo, System
from ...contracts.sample import Sample
from .. import method
from ..record import BenchmarkInfo, FailedQuery, Result, RunInfo
from ..stored import Stage
from .resumption import Resumption

TIMED_PHASES = ("power", "throughput", "concurrency", "cold")


@dataclass
class Facts:
    run: RunInfo
    request: dict[str, Any]
    benchmark: BenchmarkInfo
    platform: PlatformInfo
    system: System
    phases: dict[str, Stage] = field(default_factory=dict)
    failed_queries: list[FailedQuery] = field(default_factory=list)
    resumed: Resumption | None = None
    samples: list[Sample] = field(default_factory=list)
    deviations: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    method_version: int = field(default_factory=method.current)

    def evidence(self, stage: str) -> dict[str, Any]:
        """Empty unless the stage has passed."""
        return (self.phases[stage].evidence if stage in self.phases else None) or {}

    def power_milliseconds(self) -> dict[str, list[float]]:
        """The times of each query, and then of each refresh function, in each power test."""
        times: dict[str, list[float]] = defaultdict(list, {query: [] for query in self.benchmark.queries})
        for sample in self.samples:
            if sample.phase == "power":
                times[sample.query].append(1000 * sample.seconds)
        return {query: ms for query, ms in times.items() if ms}

    def timed_queries(self, *phases: str) -> list[Sample]:
        return [
            sample
            for sample in self.samples
            if sample.query in self.benchmark.queries and sample.phase in (phases or TIMED_PHASES)
        ]


def facts_of(result: Result) -> Facts:
    return Facts(**{name: getattr(result, name) for name in Facts.__dataclass_fields__})
