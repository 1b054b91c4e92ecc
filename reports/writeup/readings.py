"""The figures, ratios and ranks that a claim could mean, each as the claim would have to write it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product
from typing import Any, NamedTuple

from ...contracts.counting import first_few, grouped
from .claims import Claim
from .figures import Contest, Evidence, Figure
from .labels import HEADLINES, WEAK, meant
from .quantities import Quantity
from .sides import Side

EVERY = re.compile(r"(?i)\b(every|each|all( \w+){0,2}) quer")
ABOUT_TIME = re.compile(r"(?i)fast|slow|quick|long|speed")
SHARES_A_RANK = re.compile(r"(?i)\btie[ds]?\b|joint|shar|\brank| are | were ")
UNCONFIRMED = "The run gives no ratio or rank here, because it could not vouch for the answers or the times."
UNDECIDED = "The run could not tell the two apart. Say so in this paragraph or row, as in 'too close to rank'."
SLOWEST_FEW = 5  # "Q9 and Q18 are the slowest queries" does not say which is first


class Reading(NamedTuple):
    value: Any
    figure: Figure
    withheld: str = ""  # why the run does not stand behind it


def values(claim: Claim, evidence: Evidence, kind: str) -> list[Reading]:
    found = [each for each in _figures(claim, evidence, [kind]) if claim.sides is None or each.sides & claim.sides]
    if _holds_for_every_query(claim):
        extremes = (each for each in found if each.label & WEAK and not each.query)
        found = sorted(extremes, key=lambda each: each.value * claim.quantity.bound)[:1]
    return [Reading(each.value, each) for each in found]


def _holds_for_every_query(claim: Claim) -> bool:
    return bool(claim.quantity.bound and not claim.names_query and EVERY.search(claim.passage.text))


def _figures(claim: Claim, evidence: Evidence, kinds: Sequence[str]) -> list[Figure]:
    """Those of its queries and its measure. If it names a query, the whole run's count only by their names."""
    words, said = claim.words, claim.quantity
    queries = claim.queries or {side.only_query for side in evidence.names.sides} - {None}
    queries = evidence.queries if said.is_extreme and not claim.names_query else queries
    own = [each for query in queries for each in evidence.figures[query] if each.kind in kinds]
    whole = [each for each in evidence.figures[None] if each.kind in kinds]
    if claim.names_query:
        whole = [each for each in whole if each.label & (words[0] | words[each.kind != "time"]) - WEAK]
    present = {each.label for each in own + whole}
    labels = meant(present, words) or (present if kinds == ["size"] else set())  # a run has no headline size
    if labels <= set(HEADLINES):
        labels |= meant({each.label for each in own}, words)
    if said.is_end or _holds_for_every_query(claim):
        labels |= {label for label in present if label & WEAK and label - WEAK <= words[0] | words[1]}
        labels |= {label for label in present if "interval" in label}
    return [each for each in own + whole if each.label in labels]


def comparisons(claim: Claim, evidence: Evidence) -> Iterator[Reading]:
    said = claim.quantity
    kinds = [said.kind] if said.kind in ("time", "size") else ["time"]
    if said.kind in ("ratio", "share") and not ABOUT_TIME.search(claim.clause):
        kinds += ["size", "share", "plain"]
    figures = [each for each in _figures(claim, evidence, kinds) if each.kind == kinds[0] or not each.query]
    if claim.against_queries:
        others = _figures(replace(claim, queries=claim.against_queries, names_query=True), evidence, kinds)
        for a, b in product((each for each in figures if each.query), others):
            if (a.sides, a.label, a.kind) == (b.sides, b.label, b.kind) and a.sides & (claim.sides or a.sides):
                yield from (Reading(value, replace(a, step=0)) for value in _as_written(said, a, b.value))
        return
    is_interval = said.is_end and not said.is_extreme
    stated = [each for each in _figures(claim, evidence, ["ratio"]) if ("interval" in each.label) == is_interval]
    if said.kind not in ("ratio", "share") or (figures and not any(map(_is_query_time, figures))):
        stated = []
    alike = grouped(((each.kind, each.query, each.label, bool(each.step)), each) for each in figures if not is_interval)
    for contest, ours, theirs in _pairs(claim, evidence):
        like = (pair for each in alike.values() for pair in product(each, each))
        found = [(a, b.value) for a, b in like if (a.sides, b.sides) == ({ours}, {theirs})]
        for figure, other in (*found, *_as_quotients(stated, ours, theirs)):
            withheld = _why_withheld(claim, contest, figure, ours, theirs)
            yield from (Reading(value, replace(figure, step=0), withheld) for value in _as_written(said, figure, other))


def _is_query_time(figure: Figure) -> bool:
    return figure.kind == "time" and figure.label - WEAK in HEADLINES


def _pairs(claim: Claim, evidence: Evidence) -> Iterator[tuple[Contest, Side, Side]]:
    """If it names neither side of a change, it is said of the candidate."""
    for contest in evidence.contests:
        everyone = frozenset(contest.sides)
        ours, theirs = (everyone if each is None else everyone & each for each in (claim.sides, claim.against))
        is_change = sorted(str(side.role) for side in ours) == ["baseline", "candidate"] and theirs == everyone
        if is_change and claim.quantity.way != "either":
            ours = {side for side in ours if side.role == "candidate"}
        if len(ours) == 1 and ours == theirs:  # its own cell in a row of ratios
            yield from ((contest, side, side) for side in ours)
        yield from ((contest, a, b) for a, b in permutations(contest.sides, 2) if a in ours and b in theirs)


def _as_quotients(stated: Sequence[Figure], ours: Side, theirs: Side) -> Iterator[tuple[Figure, float]]:
    """The ratios that the run itself gives. A writer may have worked from the two decimals of a report."""
    for each in stated:
        for value in {each.value, round(each.value, 2) if each.value > 0.1 else each.value}:
            time = replace(each, kind="time", sides=frozenset([ours]))
            if ours in each.sides and theirs in each.against:
                yield replace(time, value=value), 1
            if theirs in each.sides and ours in each.against:
                yield replace(time, value=1), value


def _why_withheld(claim: Claim, contest: Contest, figure: Figure, ours: Side, theirs: Side) -> str:
    if not _is_query_time(figure) or ours is theirs:
        return ""
    if {figure.query, None} & contest.unconfirmed:
        return UNCONFIRMED
    says_who_won = claim.quantity.way not in ("either", "of") and "as long" not in claim.clause
    was_judged = ours.run == theirs.run or figure.query in (None, ours.only_query)
    is_tie = contest.ranks and contest.ranks[ours] == contest.ranks[theirs]
    return UNDECIDED if says_who_won and was_judged and is_tie else ""


def _as_written(said: Quantity, ours: Figure, b: float) -> list[float]:
    """People say "40% faster" both of the time and of the speed, but "40% slower" only of the time."""
    a, way = ours.value, said.way
    if way in ("better", "worse"):
        way = "less" if (way == "better") == (ours.kind in ("time", "size")) else "more"
    less, more = way in ("less", "either"), way in ("more", "either")
    if said.kind in ("time", "size") or re.search("p$|point", said.unit):
        return [b - a] * less + [a - b] * more if said.kind == ours.kind else []
    if not (a > 0 and b > 0):
        return []
    if said.kind == "ratio" or way == "of":
        return [b / a] * less + [a / b] * (more or way == "of")
    return [1 - a / b] * less + [a / b - 1] * more + [b / a - 1] * (less and said.way != "less")


def query_ranks(claim: Claim, evidence: Evidence) -> Iterator[Reading]:
    is_plural = re.match(r"(?i) (\w+ )?(queries|ones|are|were)", claim.passage.text[claim.quantity.end :])
    for side in evidence.names.sides if claim.sides is None else claim.sides:
        times = evidence.query_times(side)[:: -1 if claim.quantity.way == "worse" else 1]
        for place, each in enumerate(times, 1):
            if each.query in claim.queries:
                yield Reading(1 if is_plural and place <= SLOWEST_FEW else place, each)


def ranks(claim: Claim, evidence: Evidence) -> Iterator[Reading]:
    """Overall, as the run gives them. For one query or another measure, by the times."""
    figures = [each for each in _figures(claim, evidence, ["time"]) if len(each.sides) == 1]
    sign = -1 if claim.quantity.way == "worse" else 1
    for contest, figure in product(evidence.contests, figures):
        [side] = figure.sides
        if side not in contest.sides or side not in (claim.sides or ()):
            continue
        if is_overall := bool(contest.ranks) and figure.query is None and figure.label in HEADLINES:
            scores = {each: rank or 0 for each, rank in contest.ranks.items()}
        else:
            like = (each for each in figures if (each.query, each.label) == (figure.query, figure.label))
            scores = {one: each.value for each in like for one in each.sides if one in contest.sides}
        tied = [each.name for each, score in scores.items() if score == scores[side]]
        is_open = is_overall and tied[1:] and not (scores[side] and SHARES_A_RANK.search(claim.passage.text))
        withheld = f"The run could not tell {first_few(tied)} apart." if is_open else ""
        withheld = UNCONFIRMED if {figure.query, None} & contest.unconfirmed else withheld
        place = 1 + sum(sign * score < sign * scores[side] for score in scores.values())
        yield Reading(place, replace(figure, step=0), withheld)
