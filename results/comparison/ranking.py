"""Compare and rank benchmark runs. They ran at different times, so every interval allows for the machine's drift."""

from collections.abc import Sequence
from itertools import combinations, permutations
from math import comb, exp, inf, sqrt
from statistics import fmean, variance

from .. import method
from ..comparison_record import Comparison, Entry, HeadToHead, Ratio, Standing, log_times, ratio_in_turns
from ..likeness import differing
from ..record import Result, unconfirmed_in
from ..stored import not_comparable
from .likeness import likeness, protocol_of
from .run_details import details_of, validation_of
from .warnings import comparison_warnings

DRIFT = 0.05  # deviation of a machine's speed between two runs, which no run's own samples can show
CONFIDENCE = 0.95
CLOSE, CLOSE_GAP = "too close to rank", 4 / 3  # a wider gap that ranks nothing is uncertain, and not close


def compare(results: Sequence[Result], names: Sequence[str] = ()) -> Comparison:
    _require_same_work(results)
    same_protocol = len(set(map(protocol_of, results))) == 1
    entries = [
        Entry(
            name=each.platform.as_run(name),
            run_id=each.run.id,
            status=each.status,
            metric=each.finding if same_protocol and each.summary.tpc_metrics else None,
            milliseconds={
                query: ms for query, ms in each.power_milliseconds().items() if query in each.benchmark.queries
            },
            query_time="geometric mean" if all(run.method_version < 2 for run in results) else "mean",
            details=details_of(each),
            confirmed=not unconfirmed_in(each),
            deviations=each.deviations,
        )
        for name, each in zip(names or _names(results), results, strict=True)
    ]
    first, ranked = results[0].benchmark, standings(entries)
    return Comparison(
        title=f"{first.work}: {', '.join(entry.name for entry in entries)}",
        finding=finding(entries),
        label=next((each.label for each in results if each.label and same_protocol), None),
        standings=ranked,
        entries=entries,
        warnings=comparison_warnings(results, [entry.name for entry in entries]),
        validation=validation_of(results, [entry.name for entry in entries]),
    )


def unseparated(entries: Sequence[Entry]) -> list[tuple[str, str]]:
    """The pairs, the later entry first, of which neither stored run is shown to be faster."""
    if not all(entry.confirmed for entry in entries):
        return []
    beaten = _beaten(entries)
    pairs = [(later.name, earlier.name) for earlier, later in combinations(entries, 2)]
    return [pair for pair in pairs if pair not in beaten and pair[::-1] not in beaten]


def passes_of(entry: Entry) -> list[float]:
    return [fmean(times) for times in zip(*log_times(entry).values(), strict=True)]


def _beaten(entries: Sequence[Entry]) -> set[tuple[str, str]]:
    """Each pair of a slower run and a faster one."""
    passes, tests = {entry.name: passes_of(entry) for entry in entries}, comb(len(entries), 2)
    return {(a, b) for a, b in permutations(passes, 2) if (ratio_of(passes[b], passes[a], tests).low or 0) > 1}


def standings(entries: Sequence[Entry], in_turns: Sequence[HeadToHead] = ()) -> list[Standing]:
    logs = list(map(log_times, entries))
    passes, pairs, beaten = list(map(passes_of, entries)), comb(len(entries), 2), _beaten(entries)
    beaten |= {(each.name, each.against) for each in in_turns if each.verdict == "slower"}
    beaten |= {(each.against, each.name) for each in in_turns if each.verdict == "faster"}
    beaten_by = [sum(slower == entry.name for slower, _ in beaten) for entry in entries]
    confirmed = all(entry.confirmed for entry in entries)
    return [
        Standing(
            name=entry.name,
            run_id=entry.run_id,
            geometric_mean_ms=exp(fmean(passes[index])),
            rank=1 + beaten_by[index] if any(beaten_by) and confirmed else None,
            against_first=ratio_of(passes[0], passes[index], pairs) if index and confirmed else None,
            queries={query: ratio_of(logs[0][query], own) for query, own in queries},
            suspects=[query for query, own in queries if (ratio_of(logs[0][query], own, len(queries)).low or 0) > 1],
        )
        for index, entry in enumerate(entries)
        for queries in [list(logs[index].items()) if index and confirmed else []]
    ]


def finding(
    entries: Sequence[Entry],
    in_turns: Sequence[HeadToHead] = (),
    only_on: str | None = None,
    version: int | None = None,
) -> str:
    """By today's method, unless a `version` is given."""
    ranked = standings(entries, in_turns)
    top = min(each.rank or 1 for each in ranked)  # above 1 only if the stored runs and the rounds rank in a circle
    best = [entry for entry, each in zip(entries, ranked, strict=True) if (each.rank or 1) == top]
    names, why = ", ".join(each.name for each in best), CLOSE
    if best[1:] and (version or method.current()) >= 3:
        why = why_unranked(best, in_turns)
    if len(entries) == 1:
        text = f"only {names} passed"
    elif not all(entry.confirmed for entry in entries):
        text = "not ranked, as no query is confirmed in every run"
    elif not any(each.rank for each in ranked):
        text = why
    else:
        text = f"{'fastest' if why == CLOSE else 'unbeaten'}{f', and {why}' * bool(best[1:])}: {names}"
    return f"{text}, {only_on}" if only_on else text


def why_unranked(entries: Sequence[Entry], in_turns: Sequence[HeadToHead]) -> str:
    """Of two or more that share a rank."""

    def ratio(one: Entry, other: Entry) -> Ratio:
        return ratio_in_turns(in_turns, one.name, other.name) or ratio_of(passes_of(other), passes_of(one))

    widest = max((ratio(*pair) for pair in permutations(entries, 2)), key=lambda each: each.ratio)
    if widest.ratio < CLOSE_GAP:
        return CLOSE
    return "timed too few times to rank" if widest.low is None else "too noisy to rank"


def ratio_of(baseline: list[float], other: list[float], tests: int = 1) -> Ratio:
    """Welch's interval on logarithms, widened by drift, and by Bonferroni's rule if it is one of several tests."""
    from scipy.special import stdtrit

    centre = fmean(other) - fmean(baseline)
    if min(len(baseline), len(other)) < 2:
        return Ratio(ratio=exp(centre), low=None, high=None)
    parts = [(variance(side) / len(side), len(side) - 1) for side in (baseline, other)]
    squared_error = sum(part for part, _ in parts) + 2 * DRIFT**2
    uncertain = sum(part**2 / freedom for part, freedom in parts)
    freedom = squared_error**2 / uncertain if uncertain else inf
    reach = min(20, float(stdtrit(min(freedom, 1e6), 1 - (1 - CONFIDENCE) / (2 * tests))) * sqrt(squared_error))
    return Ratio(ratio=exp(centre), low=exp(centre - reach), high=exp(centre + reach))


def _require_same_work(results: Sequence[Result]) -> None:
    if untimed := next((each for each in results if not each.samples), None):
        raise not_comparable(
            {"phases": [",".join(each.benchmark.phases) for each in results]}, f"Run {untimed.run.id} timed nothing."
        )
    described = {"benchmark": _benchmark, "queries": _query_set}  # in words that name only what differs
    work = [likeness(each).work for each in results]
    if unlike := differing(work):
        raise not_comparable(
            {
                name: [described[name](each, results) for each in results]
                if name in described
                else [w[name] for w in work]
                for name in unlike
                if name != "queries" or "benchmark" not in unlike
            }
        )


def _benchmark(result: Result, results: Sequence[Result]) -> str:
    """A user's workload goes by its identity, whatever its folder is called."""
    if not (identity := result.benchmark.identity):
        return result.benchmark.name
    first = next(each for each in results if each.benchmark.identity == identity)
    return f"{first.benchmark.name} with the identity {identity}"


def _query_set(result: Result, results: Sequence[Result]) -> str:
    shared = set.intersection(*(set(each.benchmark.queries) for each in results))
    own = [query for query in result.benchmark.queries if query not in shared]
    return f"{len(result.benchmark.queries)}{', with ' + ' '.join(own) if own else ''}"


def _names(results: Sequence[Result]) -> list[str]:
    """The shortest description that tells the runs apart."""
    described = [
        (each.platform.name, each.platform.version, *(f"{k}={v}" for k, v in each.settings.items())) for each in results
    ]
    for names in ([each[0] for each in described], [" ".join(map(str, each)) for each in described]):
        if len(set(names)) == len(names):
            return names
    return [f"{each.platform.name} {each.run.id[:6]} #{number}" for number, each in enumerate(results, 1)]
