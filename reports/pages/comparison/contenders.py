"""A comparison's platforms in the order of their ranks, each with its times against the fastest one's."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, exp
from statistics import fmean

from ....results.comparison.ranking import passes_of, ratio_of
from ....results.comparison_record import Comparison, Entry, Ratio, RunDetails, Standing, log_times


@dataclass(frozen=True)
class Contender:
    entry: Entry
    standing: Standing
    times: dict[str, float]  # each query's, in milliseconds
    own_ratio: Ratio | None  # of the stored runs. This and the two below are against the first contender
    in_turns: Ratio | None
    queries: dict[str, Ratio]

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def details(self) -> RunDetails | None:
        return self.entry.details

    @property
    def ratio(self) -> Ratio | None:
        """The one that its rank rests on. The answer, the first table and the first chart all show it."""
        return self.in_turns or self.own_ratio


def contenders_of(comparison: Comparison) -> list[Contender]:
    """If no query is confirmed, they have no ratios, and stay in the order in which they were named."""
    ranked, confirmed = list(zip(comparison.entries, comparison.standings, strict=True)), comparison.confirmed
    if confirmed:
        ranked.sort(key=lambda pair: (pair[1].rank or 1, pair[1].milliseconds))
    best, contenders = ranked[0][0], []
    base = log_times(best)
    for entry, standing in ranked:
        logs, other = log_times(entry), bool(contenders) and confirmed
        contenders.append(
            Contender(
                entry,
                standing,
                times={query: exp(fmean(own)) for query, own in logs.items()},
                own_ratio=ratio_of(passes_of(best), passes_of(entry), comb(len(ranked), 2)) if other else None,
                in_turns=comparison.in_turns(entry.name, best.name),
                queries={query: ratio_of(base[query], own) for query, own in logs.items() if other},
            )
        )
    first, *others = contenders
    return [first, *sorted(others, key=lambda each: (each.standing.rank or 1, each.ratio.ratio if each.ratio else 1))]


def took_turns(contenders: Sequence[Contender]) -> bool:
    """Whether any ratio to the first contender is not that of the stored runs."""
    return any(each.in_turns for each in contenders)
