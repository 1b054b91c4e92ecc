"""Compute every figure of a result's summary from its samples and evidence."""

from collections import defaultdict
from statistics import fmean, geometric_mean, quantiles, stdev

from ...reference.benchmark import Benchmark
from ...reference.geometric_mean import METRICS, MIX, mix_time, score_of_queries
from ..record import power_times
from ..record.figures import (
    Cold,
    ConcurrencyLevel,
    Cost,
    Metrics,
    QueryCounts,
    QueryStatistics,
    Resources,
    Spread,
    Summary,
    Timing,
)
from .facts import Facts


def summarise(facts: Facts, benchmark: Benchmark, *, qualified: bool) -> Summary:
    total, audit = len(facts.timed_queries()), facts.evidence("audit")
    audited = audit["checked"] - audit["empty"] if audit else 0
    failed = len(facts.failed_queries)
    return Summary(
        queries=QueryCounts(
            total=total + failed, passed=total, failed=failed, audited=audited, unconfirmed=audit.get("unconfirmed", 0)
        ),
        timing=_timing(facts) if total else None,
        validation="failed" if failed else "passed",
        tpc_metrics=_metrics(facts, benchmark) if qualified else None,
        per_query=_per_query(facts),
        cold=_cold(facts),
        concurrency=[_level(facts, clients) for clients in facts.request.get("concurrency", ())],
        cost=_cost(facts, price) if (price := facts.request.get("price_per_hour")) else None,
    )


def resources(facts: Facts) -> Resources:
    """Method version 1 recorded none."""
    if facts.method_version < 2:
        return Resources()
    load, measured = facts.evidence("load"), facts.evidence("measure")
    used = {name: measured.get(name) for name in ("peak_memory_bytes", "cpu_seconds", "spill_bytes")}
    built = {name: load.get(name) for name in ("storage_bytes", "design_seconds", "design_bytes")}
    return Resources(load_seconds=load.get("seconds"), **built, **used)


def _cold(facts: Facts) -> Cold | None:
    if not (times := {sample.query: 1000 * sample.seconds for sample in facts.timed_queries("cold")}):
        return None
    return Cold(total_ms=sum(times.values()), geometric_mean_ms=geometric_mean(times.values()), milliseconds=times)


def _level(facts: Facts, clients: int) -> ConcurrencyLevel:
    samples = [sample for sample in facts.timed_queries("concurrency") if sample.iteration == clients]
    times = [1000 * sample.seconds for sample in samples]
    percentiles = quantiles(times, n=100, method="inclusive") if times[1:] else times * 99
    return ConcurrencyLevel(
        clients=clients,
        queries=len(samples),
        queries_per_second=len(samples) / max(sample.start + sample.seconds for sample in samples),
        p50_ms=percentiles[49],
        p95_ms=percentiles[94],
    )


def _cost(facts: Facts, price: float) -> Cost:
    per_pass = price * _timing(facts).total_ms / 3_600_000
    return Cost(
        price_per_hour=price, per_pass=per_pass, per_1000_queries=1000 * per_pass / len(facts.benchmark.queries)
    )


def _per_query(facts: Facts) -> list[QueryStatistics]:
    return [
        QueryStatistics(query=query, mean_ms=fmean(ms), stdev_ms=spread, cv=spread and spread / fmean(ms))
        for query, ms in power_times(facts.benchmark.queries, facts.samples).items()
        for spread in [_deviation(ms)]
    ]


def _timing(facts: Facts) -> Timing:
    passes: dict[int, float] = defaultdict(float)
    for sample in facts.timed_queries("power"):
        passes[sample.iteration] += 1000 * sample.seconds
    means = {row.query: row.mean_ms for row in _per_query(facts) if row.query in facts.benchmark.queries}
    return Timing(
        total_ms=fmean(passes.values()),
        geometric_mean_ms=geometric_mean(means.values()),
        mix_ms=mix_time(means, weights) if (weights := facts.benchmark.weights) else None,
        stdev_ms=_deviation(list(passes.values())),
    )


def _metrics(facts: Facts, benchmark: Benchmark) -> Metrics:
    outline, scale = benchmark.outline, facts.benchmark.scale_factor
    in_protocol = [sample for sample in facts.samples if sample.phase not in ("concurrency", "cold")]
    names, label = dict(outline.metrics), outline.disclaimer
    if outline.refreshes and facts.platform.storage.read_only:
        score, names = score_of_queries(in_protocol), METRICS | names
        label = f"Of the queries alone, with no refresh; lower is better. {label}"
    else:
        score = benchmark.score(scale, in_protocol, facts.evidence("load")["seconds"])
    reported = dict(score.iterations[score.reported - 1])
    if MIX in reported:  # its worst iteration may be another than the geometric mean's
        reported[MIX] = max(figures[MIX] for figures in score.iterations)
    spread = {
        key: Spread(name=name, iterations=values, mean=fmean(values), stdev=stdev(values))
        for key, name in names.items()
        if key in reported
        for values in [[figures[key] for figures in score.iterations]]
    }
    return Metrics(
        label=f"At scale factor {scale:g}. {label}" if outline.scaled else label,
        iteration=score.reported,
        spread=spread,
        **{key: reported.get(key) for key in names},
    )


def _deviation(values: list[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None
