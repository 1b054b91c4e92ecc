"""Rank benchmark runs. They ran at different times, so every interval allows for the machine's drift."""

from collections.abc import Sequence
from itertools import combinations, permutations
from math import comb, exp, inf, log, sqrt
from statistics import fmean, geometric_mean, variance

from ...contracts.counting import grouped
from ...reference.geometric_mean import MIX_NAME, mix_time
from .. import method
from ..comparison_record import Entry, HeadToHead, Ratio, Standing, log_times, ratio_in_turns

DRIFT = 0.05  # deviation of a machine's speed between two runs, which no run's own samples can show
CONFIDENCE = 0.95
CLOSE, CLOSE_GAP = "too close to rank", 4 / 3  # a wider gap that ranks nothing is uncertain, and not close


def unseparated(entries: Sequence[Entry]) -> list[tuple[str, str]]:
    """The pairs, the later entry first, of which neither stored run is shown to be faster."""
    if not all(entry.confirmed for entry in entries):
        return []
    beaten = _beaten(entries)
    pairs = [(later.name, earlier.name) for earlier, later in combinations(entries, 2)]
    return [pair for pair in pairs if pair not in beaten and pair[::-1] not in beaten]


def passes_of(entry: Entry) -> list[float]:
    """The logarithm of each pass's figure. They are centred on that of the whole run."""
    logs = log_times(entry)
    if not entry.weights:
        return [fmean(times) for times in zip(*logs.values(), strict=True)]
    passes = zip(*entry.milliseconds.values(), strict=True)
    mixes = [mix_time(dict(zip(logs, times, strict=True)), entry.weights) for times in passes]
    return [log(each * fmean(mixes) / geometric_mean(mixes)) for each in mixes]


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
            geometric_mean_ms=exp(fmean(map(fmean, logs[index].values()))),
            mix_ms=exp(fmean(passes[index])) if entry.weights else None,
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
    if entries[1:] and entries[0].weights and all(entry.confirmed for entry in entries):
        text += f", by the {MIX_NAME}"
    text = f"{text}, {only_on}" if only_on else text
    return f"{text}; {uneven}" if (uneven := uneven_designs(entries)) else text


def uneven_designs(entries: Sequence[Entry]) -> str:
    """Empty unless some of the platforms got a workload's indexes or sort orders, and others got none."""
    whose = grouped((each.details.platform.design_beyond_keys, each.name) for each in entries if each.details)
    if len(whose) < 2:
        return ""
    return f"{' and '.join(whose[True])} had a design, and {' and '.join(whose[False])} had none"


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
