"""The metric of a run that has only queries: the geometric mean of their times in its slowest power test.

A workload with weights also has the time of its mix.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import fsum, log
from statistics import fmean, geometric_mean

from ..contracts.sample import Sample
from .benchmark import Score

HEADLINE = "geometric_mean_ms"
METRICS = {HEADLINE: "Geometric mean (ms)"}
MIX, MIX_NAME = "mix_ms", "time of the mix"
WITH_MIX = {**METRICS, MIX: f"{MIX_NAME.capitalize()} (ms)"}

Weights = Mapping[str, float]  # how often each query of a workload runs. Empty unless the workload says


def mix_time(times: Mapping[str, float], weights: Weights) -> float:
    """Of running each of these queries as often as its weight says."""
    return fsum(weights[query] * time for query, time in times.items())


def log_time(times: Mapping[str, float], weights: Weights) -> float:
    """The logarithm of the figure on which a comparison decides: the time of the mix, or else the geometric mean."""
    return log(mix_time(times, weights)) if weights else fmean(map(log, times.values()))


def score_of_queries(samples: Sequence[Sample], weights: Weights | None = None) -> Score:
    times: dict[int, dict[str, float]] = defaultdict(dict)
    for sample in samples:
        if sample.phase == "power":
            times[sample.iteration][sample.query] = 1000 * sample.seconds
    passes = [times[iteration] for iteration in sorted(times)]
    means = [round(geometric_mean(own.values()), 3) for own in passes]
    mixes = [{MIX: mix_time(own, weights)} if weights else {} for own in passes]
    return Score([{HEADLINE: mean} | mix for mean, mix in zip(means, mixes, strict=True)], 1 + means.index(max(means)))
