"""Rank platforms that their stored runs cannot separate, from further rounds in which they take turns."""

from collections.abc import Sequence
from math import exp, log
from statistics import fmean

from ...contracts.counting import grouped
from ...reference.geometric_mean import Weights, log_time
from ..comparison_record import HeadToHead, PairVerdict, Ratio
from ..rounds.record import NextRound, Turn
from ..rounds.sequential import TAIL, fewest_rounds, interval, p_above, p_below

FIRST_ROUNDS = 3  # come before the check for a result cache, and are too few to settle anything
TIE = 0.05  # two platforms are tied once their gap is shown to be smaller than this
LEAST_GAP = log(1.02)  # two loads of one engine can differ by this much, and restarts do not average that out


class ClosePairs:
    """Each pair takes turns until one is shown to be faster, or the two are tied."""

    def __init__(
        self, pairs: Sequence[tuple[str, str]], queries: Sequence[str], weights: Weights | None = None
    ) -> None:
        self.weights = weights or {}
        self.queries, self.level = list(queries), TAIL / len(pairs)  # the pairs share the chance of a false ranking
        self.logs: dict[tuple[str, str], list[float]] = {pair: [] for pair in pairs}

    @property
    def fewest_rounds(self) -> int:
        return fewest_rounds(self.level)

    def next_round(self) -> NextRound | None:
        names = list(dict.fromkeys(name for pair in self._open() for name in reversed(pair)))
        return NextRound(names, self.queries) if names else None

    def add_round(self, turns: list[Turn]) -> None:
        for name, against in self._open():
            ours, theirs = (log_time({t.query: t.seconds[own] for t in turns}, self.weights) for own in (name, against))
            self.logs[name, against].append(ours - theirs)

    def findings(self) -> list[HeadToHead]:
        return [
            HeadToHead(
                name=name, against=against, rounds=len(logs), ratio=self._ratio(logs), verdict=self._verdict(logs)
            )
            for (name, against), logs in self.logs.items()
        ]

    def _open(self) -> list[tuple[str, str]]:
        return [pair for pair, logs in self.logs.items() if not logs or self._verdict(logs) == "open"]

    def _verdict(self, logs: list[float]) -> PairVerdict:
        centre, tie = fmean(logs), log(1 + TIE)
        if abs(centre) > LEAST_GAP and (p_above if centre > 0 else p_below)(logs) < self.level:
            return "slower" if centre > 0 else "faster"
        return "tied" if abs(centre) < tie and max(p_below(logs, tie), p_above(logs, -tie)) < self.level else "open"

    def _ratio(self, logs: list[float]) -> Ratio:
        centre = fmean(logs)
        if not (ends := interval(logs, self.level)):
            return Ratio(ratio=exp(centre), low=None, high=None)
        return Ratio(ratio=exp(centre), low=exp(min(centre, ends[0])), high=exp(max(centre, ends[1])))


def by_round(turns: Sequence[Turn]) -> list[list[Turn]]:
    return list(grouped((turn.round, turn) for turn in turns).values())


def close_pairs_after(
    pairs: Sequence[tuple[str, str]], queries: Sequence[str], weights: Weights, turns: Sequence[Turn]
) -> ClosePairs:
    question = ClosePairs(pairs, queries, weights)
    for own in by_round(turns):
        question.add_round(own)
    return question
