"""The protocol and the metric that every user's workload has."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..contracts.errors import invalid
from ..contracts.sample import Sample
from ..reference.benchmark import RunProtocol, Score
from ..reference.geometric_mean import METRICS, WITH_MIX, Weights, score_of_queries

METHOD = (
    "The files are read once into typed Parquet, and their fingerprint with the queries is the workload's identity. "
    "The engine of the queries' dialect runs them as written, and an auditor must agree. Any other engine "
    "gets a translation, which must give that source engine's answer. After the warm-up, "
    "each iteration runs the queries once, in order, with fresh parameters. Another engine then confirms every "
    "timed answer. The metric is the geometric mean of the times in milliseconds. Lower is better, and the slowest "
    "iteration is reported. It needs 3 iterations, and every query confirmed and with parameters that vary."
)


def check_scale(scale: float) -> None:
    if scale != 1:
        raise invalid("scale", "A workload's files decide its size, so it has no scale.", "Leave the scale out.")


def outline_fields(
    name: str, parameters: Mapping[str, Sequence[str]], counts: Mapping[str, int], weights: Weights
) -> dict[str, Any]:
    """`parameters` names each query's. One whose values are not counted yet is expected to vary."""
    return {
        "name": name,
        "title": name,
        "method": METHOD,
        "implementation": "",
        "queries": tuple(parameters),
        "phases": ("generate", "load", "power"),
        "metrics": WITH_MIX if weights else METRICS,
        "weights": weights,
        "disclaimer": "Lower is better. Comparable only with runs on the same data and queries.",
        "check_scale": check_scale,
        "needs_sql": True,
        "scaled": False,
        "has_generator": False,
        "in_key_order": False,
        "qualifies_beside_auditor": True,
        "fixed_queries": tuple(query for query, own in parameters.items() if all(counts.get(p) == 1 for p in own)),
    }


class GeometricMean(RunProtocol):
    may_repeat = False

    def score(self, scale: float, samples: Sequence[Sample], load_seconds: float) -> Score:
        return score_of_queries(samples, self.outline.weights)
