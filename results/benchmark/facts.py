"""What a run has recorded so far: its request, evidence and samples. Its result is derived from these."""

from dataclasses import dataclass, field
from typing import Any

from ...contracts.evidence import PlatformInfo, System
from ...contracts.sample import Record, Sample
from .. import method
from ..record import BenchmarkInfo, FailedQuery, RunInfo
from ..record.resumption import Resumption
from ..stored import Stage, evidence_in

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
        return evidence_in(self.phases, stage)

    def timed_queries(self, *phases: str) -> list[Sample]:
        return [
            sample
            for sample in self.samples
            if sample.query in self.benchmark.queries and sample.phase in (phases or TIMED_PHASES)
        ]


def facts_of(*records: Record) -> Facts:
    """Of a result, or of a result and one of its sides. A field that none of them has keeps its default."""
    return Facts(**{name: value for each in records for name, value in each if name in Facts.__dataclass_fields__})
