"""The decision of method version 1, by which its results still verify: ten further rounds, and fixed-size tests."""

from collections.abc import Iterable, Sequence
from math import log
from statistics import fmean, median, stdev

from ...contracts.counting import grouped
from ..regression_record import Decision, Finding, Pair, QueryFinding, Step, SuiteFinding
from .decision import concluded, described, student_estimate

SUITE_LEVEL, SUITE_FLOOR = 0.01, log(1.03)
RETEST_LEVEL = 0.005
QUERY_LEVEL, QUERY_FLOOR = 0.025, log(1.05)
MOST_SUSPECTS = 5  # in each direction
CONFIRMING_ROUNDS = 10


def suspects(pairs: Iterable[Pair]) -> dict[str, int]:
    """From the screening rounds: each suspect, with 1 if it looks slower and -1 if faster."""
    medians = {query: median(p.log_ratio for p in own) for query, own in _grouped(pairs, "screen", "query").items()}
    return {
        query: sign
        for sign in (1, -1)
        for query in sorted(medians, key=lambda query: -sign * medians[query])[:MOST_SUSPECTS]
        if sign * medians[query] > QUERY_FLOOR
    }


def to_confirm(pairs: Sequence[Pair], tolerance: float) -> list[str]:
    """The queries of the confirming rounds: the suspects, or all if screening has left the suite in doubt."""
    in_doubt = _suite(pairs, ("screen",), SUITE_LEVEL, tolerance).verdict == "inconclusive"
    return list(_grouped(pairs, "screen", "query") if in_doubt else suspects(pairs))


def decide(pairs: Sequence[Pair], tolerance: float) -> Decision:
    signs, confirming = suspects(pairs), _grouped(pairs, "confirm", "query")
    queries = [
        _confirmed(confirming[query], signs[query], [*signs.values()].count(signs[query]), tolerance)
        if query in signs
        else _described(own, None, None)
        for query, own in _grouped(pairs, "screen", "query").items()
    ]
    suite = _suite(pairs, ("screen",), SUITE_LEVEL, tolerance)
    if suite.verdict == "inconclusive":
        suite = _suite(pairs, ("screen", "confirm"), RETEST_LEVEL, tolerance)
    return concluded(suite, queries)


def _suite(pairs: Sequence[Pair], steps: Sequence[Step], level: float, tolerance: float) -> SuiteFinding:
    """Each round counts as one observation, because all its queries see the same drift in the machine's speed."""
    from scipy.stats import ttest_1samp

    rounds = [fmean(p.log_ratio for p in own) for step in steps for own in _grouped(pairs, step, "round").values()]
    centre, estimate = fmean(rounds), student_estimate(rounds, fmean(rounds))
    p_value = float(centre == 0)
    if stdev(rounds):
        p_value = float(ttest_1samp(rounds, 0, alternative="greater" if centre > 0 else "less").pvalue)  # pyright: ignore
    verdict: Finding = "no change" if estimate.high < 1 + tolerance else "inconclusive"
    if p_value < level and abs(centre) > SUITE_FLOOR:
        verdict = "slower" if centre > 0 else "faster"
    return SuiteFinding(**dict(estimate), verdict=verdict, p_value=p_value)


def _confirmed(pairs: list[Pair], sign: int, tests: int, tolerance: float) -> QueryFinding:
    from scipy.stats import wilcoxon

    signed = [sign * pair.log_ratio for pair in pairs]
    p_value = float(wilcoxon(signed, alternative="greater").pvalue) if any(signed) else 1.0  # pyright: ignore
    if p_value < QUERY_LEVEL / tests and median(signed) > QUERY_FLOOR:
        return _described(pairs, "slower" if sign > 0 else "faster", p_value)
    still_looks_slower = sign > 0 and median(signed) > log(1 + tolerance)
    return _described(pairs, "inconclusive" if still_looks_slower else "no change", p_value)


def _grouped(pairs: Iterable[Pair], step: Step, field: str) -> dict[str, list[Pair]]:
    return dict(grouped((str(getattr(pair, field)), pair) for pair in pairs if pair.step == step))


def _described(pairs: list[Pair], verdict: Finding | None, p_value: float | None) -> QueryFinding:
    """Each side's time was its own median."""
    times = {
        "baseline_ms": 1000 * median(pair.baseline_seconds for pair in pairs),
        "candidate_ms": 1000 * median(pair.candidate_seconds for pair in pairs),
    }
    return described(pairs, verdict, p_value).model_copy(update=times)
