"""A workload as a result records it. That is enough to derive and verify the result without the folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..contracts.answers import AnswerRules
from ..contracts.evidence import WorkloadInfo
from ..contracts.workload import Query
from ..reference.benchmark import RunSpec
from ..reference.outline import Outline
from ..storage.files import sha256_of_values
from .draws import positions
from .protocol import GeometricMean, outline_fields


def digest(*facts: object) -> str:
    return sha256_of_values(*facts)[:32]


def identity(definition: str, fingerprints: Mapping[str, str]) -> str:
    return digest(definition, dict(fingerprints))


@dataclass(frozen=True, kw_only=True)
class RecordedOutline(Outline):
    recorded: WorkloadInfo

    def load(self) -> "RecordedWorkload":
        return RecordedWorkload(self)


def recorded_outline(name: str, recorded: WorkloadInfo) -> Outline:
    counts = {key: each.count for key, each in recorded.parameters.items()}
    fields = outline_fields(name, recorded.queries, counts, recorded.weights)
    return RecordedOutline(**fields, summary="", parquet_bytes=0, recorded=recorded)


class RecordedWorkload(GeometricMean):
    """Its queries have parameters but no text."""

    def __init__(self, outline: RecordedOutline) -> None:
        super().__init__(outline)
        self.recorded = outline.recorded

    def query(self, query: str, scale: float, seed: int | None) -> Query:
        own = {name: self.recorded.parameters[name] for name in self.recorded.queries[query]}
        drawn = positions(query, {name: each.count for name, each in own.items()}, seed or 0)
        rows = (own[key].drawn.get(str(at), "(not recorded)") for key, at in drawn.items())
        return Query(query, tuple(text for row in rows for text in ([row] if isinstance(row, str) else row)), ())

    def answer_rules(self, query: Query) -> Sequence[AnswerRules]:
        return ()

    def deviations(self, protocol: RunSpec) -> list[str]:
        return []
