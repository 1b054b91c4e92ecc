"""Decide from interleaved pairs whether a candidate is slower, and which queries the next round must time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import exp, log, sqrt
from operator import sub
from statistics import fmean, geometric_mean, median, stdev
from typing import NamedTuple, get_args

from ...reference.geometric_mean import Weights, log_time
from ..regression_record import Decision, Estimate, Finding, MixFigures, Pair, QueryFinding, SuiteFinding
from ..rounds.record import NextRound, Turn
from ..rounds.sequential import CONFIDENCE, TAIL, interval, p_above, p_below
from ..unconfirmed import Unconfirmed

SIDES = ("baseline", "candidate")

# The queries share their level, so the chance of any false "slower" is at most the sum of the two, 1%.
SUITE_LEVEL, SUITE_FLOOR = 0.005, log(1.03)
QUERIES_LEVEL, QUERY_FLOOR = 0.005, log(1.05)
# A query that looks harmless stays a suspect until a slowdown of this much beyond the tolerance is unlikely.
CLEARING_LEVEL, CLEARING_MARGIN = 0.25, log(1.15)
NAMING_ROUNDS = 20  # how many rounds a question gets whose answer cannot fail a build


class Mix(NamedTuple):
    """With weights, the suite's time is that of the mix."""

    weights: Weights
    is_try: bool = False

    @property
    def decides(self) -> bool:
        """A try asks whether the mix gains. Any other check also fails for one slower query, however rare."""
        return self.is_try and bool(self.weights)


UNWEIGHTED = Mix({})


class Findings:
    """What the pairs so far show, and which are still wanted."""

    def __init__(self, tolerance: float, first_rounds: int, mix: Mix = UNWEIGHTED) -> None:
        self.tolerated, self.first_rounds, self.mix = log(1 + tolerance), first_rounds, mix
        self.pairs: list[Pair] = []
        self.logs: dict[str, list[float]] = defaultdict(list)  # by query
        self.rounds: dict[tuple[str, int], list[Pair]] = defaultdict(list)

    def add_round(self, turns: list[Turn]) -> None:
        self.add_pairs(map(self._pair, turns))

    def add_pairs(self, pairs: Iterable[Pair]) -> None:
        for pair in pairs:
            self.pairs.append(pair)
            self.logs[pair.query].append(pair.log_ratio)
            self.rounds[pair.step, pair.round].append(pair)

    def next_round(self) -> NextRound | None:
        queries = self.open_queries()
        return NextRound(list(SIDES), queries) if queries else None

    def open_queries(self) -> list[str]:
        """Those of the next round: all while the suite is in doubt, then the suspects, and none once it is settled."""
        rounds = self._ratios(self.mix.weights)
        suite, verdicts = self._suite_verdict(rounds), {query: self._query_verdict(query) for query in self.logs}
        slower = "slower" in (suite, *verdicts.values())

        def worth_a_round(logs: list[float], in_doubt: bool, looks_faster: bool) -> bool:
            could_decide = logs is rounds if self.mix.decides else not slower
            return (in_doubt and could_decide) or ((in_doubt or looks_faster) and len(logs) < NAMING_ROUNDS)

        if worth_a_round(rounds, suite == "inconclusive", suite == "no change" and fmean(rounds) < -SUITE_FLOOR):
            return list(self.logs)
        return [
            query
            for query, logs in self.logs.items()
            if verdicts[query] not in ("slower", "faster")
            and worth_a_round(logs, self._is_suspect(query), median(logs) < -self.tolerated)
        ]

    def decision(self) -> Decision:
        rounds, queries = self._ratios(self.mix.weights), []
        for query, logs in self.logs.items():
            verdict = self._query_verdict(query)
            had_own_test = verdict != "no change" or len(logs) > len(rounds)
            found = (verdict, _p_value(logs, median(logs))) if had_own_test else (None, None)
            queries.append(described([pair for pair in self.pairs if pair.query == query], *found))
        verdict, p_value = self._suite_verdict(rounds), _p_value(rounds, fmean(rounds))
        decision = concluded(SuiteFinding(**dict(_of_rounds(rounds)), verdict=verdict, p_value=p_value), queries)
        if not self.mix.weights:
            return decision
        baseline, candidate = (1000 * exp(fmean(self._log_times(side, self.mix.weights))) for side in SIDES)
        mix = MixFigures(baseline_ms=baseline, candidate_ms=candidate, geometric_mean=_of_rounds(self._ratios({})))
        return decision.model_copy(update={"mix": mix, "verdict": verdict if self.mix.decides else decision.verdict})

    def _pair(self, turn: Turn) -> Pair:
        further = turn.round > self.first_rounds
        return Pair(
            step="confirm" if further else "screen",
            round=turn.round - further * self.first_rounds,
            query=turn.query,
            parameters=turn.parameters,
            first="baseline" if turn.order[0] == "baseline" else "candidate",
            baseline_seconds=turn.seconds["baseline"],
            candidate_seconds=turn.seconds["candidate"],
        )

    def _ratios(self, weights: Weights) -> list[float]:
        """Each round of all the queries is one observation, because its queries share their engines' processes."""
        before, after = (self._log_times(side, weights) for side in SIDES)
        return list(map(sub, after, before))

    def _log_times(self, side: str, weights: Weights) -> list[float]:
        whole = (pairs for pairs in self.rounds.values() if len(pairs) == len(self.logs))
        return [log_time({each.query: getattr(each, f"{side}_seconds") for each in own}, weights) for own in whole]

    def _suite_verdict(self, rounds: list[float]) -> Finding:
        centre = fmean(rounds)
        if abs(centre) > SUITE_FLOOR and _p_value(rounds, centre) < SUITE_LEVEL:
            return "slower" if centre > 0 else "faster"
        return "no change" if centre < self.tolerated and p_below(rounds, self.tolerated) < TAIL else "inconclusive"

    def _query_verdict(self, query: str) -> Finding:
        centre = median(logs := self.logs[query])
        if abs(centre) > QUERY_FLOOR and _p_value(logs, centre) < QUERIES_LEVEL / len(self.logs):
            return "slower" if centre > 0 else "faster"
        return "inconclusive" if centre > max(self.tolerated, QUERY_FLOOR) else "no change"

    def _is_suspect(self, query: str) -> bool:
        unclear = p_below(self.logs[query], self.tolerated + CLEARING_MARGIN) > CLEARING_LEVEL
        return unclear or self._query_verdict(query) == "inconclusive"


def decide(pairs: Sequence[Pair], tolerance: float, mix: Mix = UNWEIGHTED) -> Decision:
    findings = Findings(tolerance, len({pair.round for pair in pairs if pair.step == "screen"}), mix)
    findings.add_pairs(pairs)
    return findings.decision()


def decide_on_confirmed(pairs: Sequence[Pair], tolerance: float, unconfirmed: Unconfirmed, mix: Mix) -> Decision:
    """An unconfirmed query clears no candidate. If its answers are only empty, and right, it can still be slower."""
    decision = decide(pairs, tolerance, mix)
    if not unconfirmed:
        return decision
    slower = {each.query for each in decision.confirmed("slower") if unconfirmed.get(each.query) == "empty"}
    in_doubt = {"verdict": "inconclusive", "p_value": None}
    queries = {q.query: q if q.query in slower else q.model_copy(update=in_doubt) for q in decision.queries}
    suite = decision.suite
    if suite.verdict != "slower" or "unchecked" in unconfirmed.values():
        suite = suite.model_copy(update={"verdict": "inconclusive"})
    if rest := [pair for pair in pairs if pair.query not in unconfirmed]:
        decision = decide(rest, tolerance, mix)
        suite, queries = decision.suite, queries | {each.query: each for each in decision.queries}
    update = {"unconfirmed": unconfirmed, "mix": decision.mix} | ({"verdict": "inconclusive"} if mix.decides else {})
    return concluded(suite, list(queries.values())).model_copy(update=update)


def concluded(suite: SuiteFinding, queries: list[QueryFinding]) -> Decision:
    """A faster query does not clear a slowdown that is still possible elsewhere."""
    found, worst_first = {suite.verdict, *(each.verdict for each in queries)}, get_args(Finding)
    return Decision(verdict=next(each for each in worst_first if each in found), suite=suite, queries=queries)


def described(pairs: list[Pair], verdict: Finding | None, p_value: float | None) -> QueryFinding:
    """The two times are those of the pair with the median ratio, so the ratio is their quotient."""
    logs, ordered = [pair.log_ratio for pair in pairs], sorted(pairs, key=lambda pair: pair.log_ratio)
    middle = ordered[(len(pairs) - 1) // 2 : len(pairs) // 2 + 1]
    return QueryFinding(
        **dict(student_estimate(logs, median(logs))),
        query=pairs[0].query,
        baseline_ms=1000 * geometric_mean(pair.baseline_seconds for pair in middle),
        candidate_ms=1000 * geometric_mean(pair.candidate_seconds for pair in middle),
        verdict=verdict,
        p_value=p_value,
    )


def _of_rounds(rounds: list[float]) -> Estimate:
    centre, ends = fmean(rounds), interval(rounds)
    return _estimate(centre, *ends) if ends else student_estimate(rounds, centre)


def student_estimate(logs: list[float], centre: float) -> Estimate:
    """Student's interval for the mean, widened if need be to include `centre`."""
    from scipy.special import stdtrit

    reach = float(stdtrit(len(logs) - 1, (1 + CONFIDENCE) / 2)) * stdev(logs) / sqrt(len(logs))
    return _estimate(centre, fmean(logs) - reach, fmean(logs) + reach)


def _estimate(centre: float, low: float, high: float) -> Estimate:
    return Estimate(ratio=exp(centre), low=exp(min(low, centre)), high=exp(max(high, centre)))


def _p_value(logs: list[float], centre: float) -> float:
    """One-sided, in the direction of the estimate."""
    return p_above(logs) if centre > 0 else p_below(logs)
