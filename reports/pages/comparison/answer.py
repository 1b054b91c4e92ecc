"""The sentences that open a comparison's report: who is fastest, by how much, and where that reverses."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from math import log

from ....reference.geometric_mean import MIX_NAME
from ....results.comparison.ranking import CLOSE, uneven_designs, why_unranked
from ....results.comparison_record import Comparison, RunDetails
from ....results.unconfirmed import reasons
from ..common import ratio_cells
from .contenders import Contender, took_turns

MOST_QUERIES, MOST_PLATFORMS = 4, 2  # named in a reversal
CLEAR_GAP = 1.2  # for a figure that is measured once, and so has no interval


def answer(comparison: Comparison, contenders: Sequence[Contender]) -> str:
    failed = [f"{_listed([each.name for each in comparison.failed])} failed."] if comparison.failed else []
    failed += [f"This holds {comparison.only_on}."] if comparison.only_on else []
    failed += [f"It is not like for like: {uneven}."] if (uneven := uneven_designs(comparison.entries)) else []
    if len(contenders) == 1:
        return " ".join([f"Only {contenders[0].name} passed, so nothing is ranked.", *failed])
    if not comparison.confirmed:
        return " ".join([f"Nothing is ranked: {reasons(comparison.unconfirmed)}.", *failed])
    return " ".join([_ranking(comparison, contenders), *_basis(contenders), _reversals(contenders), *failed])


def _basis(contenders: Sequence[Contender]) -> Iterator[str]:
    if contenders[0].entry.weights:
        least = min(contenders, key=lambda each: each.standing.geometric_mean_ms)
        other = f"; {least.name} has the lowest geometric mean" * (least is not contenders[0])
        yield f"That is by the {MIX_NAME}{other}."


def _ranking(comparison: Comparison, contenders: Sequence[Contender]) -> str:
    best, *others = contenders
    tied = [each for each in others if each.standing.rank == best.standing.rank]
    behind = others[len(tied) :]
    if not tied:
        return f"{best.name} is fastest: {_gaps(behind)}."
    why = why_unranked([each.entry for each in (best, *tied)], comparison.pairs)
    names = [each.name for each in (best, *tied)]
    who = _listed(names) if len(names) <= 2 + bool(behind) else f"{'All ' * (not behind)}{len(names)} platforms"
    if behind and why == CLOSE:
        return f"{who} are fastest, and {why}; {_gaps(behind, best)}."
    widest = max(tied, key=lambda each: abs(log(each.ratio.ratio)) if each.ratio else 0)
    text = f"{who} are {'unbeaten, and ' * bool(behind)}{why}: {_gaps([widest], best)}."
    return f"{text} Behind them, {_gaps(behind, best)}." if behind else text


def _gaps(slower: Sequence[Contender], against: Contender | None = None) -> str:
    """The first one's ratio with its interval, and the last one's."""
    first, last = slower[0], slower[-1]
    text = f"{first.name} takes {_times(first)}{f' as {against.name}' if against else ''}{_sure(first)}"
    return f"{text}, and {last.name}{', ranked last,' if slower[2:] else ''} {_times(last)}" if slower[1:] else text


def _times(contender: Contender) -> str:
    return f"{ratio_cells(contender.ratio)[0]} times as long"


def _sure(contender: Contender) -> str:
    if not (ratio := contender.ratio) or ratio.low is None:
        return ""
    return f" ({ratio_cells(ratio)[1]}{', taking turns' if contender.in_turns else ''})"


def _reversals(contenders: Sequence[Contender]) -> str:
    best, *others = contenders
    won = defaultdict(list)
    for query in best.times:
        clearly_faster = [each for each in others if (each.queries[query].high or 1) < 1]
        if winner := min(clearly_faster, key=lambda each: each.times[query], default=None):
            won[winner.name].append(query)
    most_first = sorted(won, key=lambda name: -len(won[name]))
    clauses = [f"{name} is faster on {_listed(won[name], MOST_QUERIES)}" for name in most_first[:MOST_PLATFORMS]]
    if rest := [query for name in most_first[MOST_PLATFORMS:] for query in won[name]]:
        clauses.append(f"others are faster on {_listed(rest, MOST_QUERIES)}")
    clauses += _other_reversals(contenders)
    if clauses:
        opening = "But" if best.standing.rank else f"Against {best.name},"
        return f"{opening}{' in their own runs,' * took_turns(contenders)} {'; '.join(clauses)}."
    if any(each.own_ratio and each.own_ratio.high is None for each in others):
        return "One iteration cannot show where that reverses."
    return f"No query is clearly faster elsewhere than on {best.name}."


def _other_reversals(contenders: Sequence[Contender]) -> Iterator[str]:
    def clear_winner(time_of: Callable[[RunDetails], float | None]) -> str | None:
        times = {each.name: time for each in contenders if each.details and (time := time_of(each.details))}
        winner = min(times, key=lambda name: times[name], default="")
        return winner if times and times.get(contenders[0].name, 0) > CLEAR_GAP * times[winner] else None

    if winner := clear_winner(lambda run: run.cold and run.cold.geometric_mean_ms):
        yield f"{winner} looks faster from cold"
    most = max((level.clients for each in contenders if each.details for level in each.details.concurrency), default=0)
    if most > 1 and (
        winner := clear_winner(
            lambda run: next((1 / level.queries_per_second for level in run.concurrency if level.clients == most), None)
        )
    ):
        yield f"{winner} seems to answer more queries a second with {most} clients"
    if winner := clear_winner(lambda run: run.cost and run.cost.per_pass if _prices_differ(contenders) else None):
        yield f"{winner} costs less"


def _prices_differ(contenders: Sequence[Contender]) -> bool:
    return len({each.details.cost.price_per_hour for each in contenders if each.details and each.details.cost}) > 1


def _listed(names: Sequence[str], most: int = 8) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if names[most + 1 :] else list(names)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if shown[1:] else shown[0]
