"""Say whether a claim is what one of the figures that it could mean says."""

import re
from collections.abc import Iterable
from dataclasses import replace
from math import isclose, log10
from typing import Any, Literal, NamedTuple

from .claims import Claim
from .figures import Evidence
from .labels import ACCURACY, HEADLINES, WEAK, label_of, named
from .quantities import UNIT, Quantity
from .readings import UNDECIDED, Reading, comparisons, query_ranks, ranks, values

Status = Literal["supported", "contradicted", "unsupported"]
# These name a metric even where the run has withheld it.
METRIC = r"(?:qph\w+(?:@\w+)?|(?:power|throughput)@\w+|f1|accuracy|scored|qps|queries(?:/s| per second| a second))"
LINK = r"(?:[ :=|()~≈]|\b(?:score|metric|of|is|was|at|came|to|reached|about|roughly|around|only)\b)*"
ADMITS_DOUBT = re.compile(
    r"(?i)inconclusive|too (close|noisy)|no (\w+ )?(gain|change|finding|regression)|within (the )?noise|"
    r"(not|n't|never)( \w+){0,2} (confirm|significan|settle|rank|show|prove|told apart|separate)|unconfirmed"
)
RIGHT_OF_ALL = re.compile(r"(?: (?:out )?of (?:the |its )?|/)(\d{1,9})\b(?! (?:attempt|run|repeat|round|seed|time))")
TIMES = {"geomean", "total", "latency", "runtime", "duration", "elapsed"}
COUNTED = re.compile(r"(?i)#|\b(queries|passed|runs|size|no|[a-z])\b(?<! s)|^(query|run|)$")


class Judgement(NamedTuple):
    status: Status
    reason: str = ""
    true_figure: str | None = None
    trials: frozenset[str] = frozenset()  # if only trials support it


def judge(claim: Claim, evidence: Evidence, *, admits_doubt: bool) -> Judgement | None:
    """None for a number that claims nothing, such as a date."""
    said = claim.quantity
    shown = [
        (theirs, Reading(figure.value, figure))
        for theirs, figure in evidence.shown.get(claim.wording, ())
        if claim.context is None or claim.context & figure.sides or not figure.sides
    ]
    if any((theirs.unit, theirs.step) == (said.unit, said.step) for theirs, _ in shown):
        return _judged(replace(said, slack=said.step / 2, bound=0), [reading for _, reading in shown])
    found = None if said.is_chosen else _in_own_words(claim, evidence, admits_doubt)
    return found or (_judged(said, [reading for _, reading in shown]) if shown else None)


def _in_own_words(claim: Claim, evidence: Evidence, admits_doubt: bool) -> Judgement | None:
    said = claim.quantity
    if said.kind == "rank":
        if not (claim.names_query if claim.ranks_queries else claim.names_side):
            return None
        return _judged(said, (query_ranks if claim.ranks_queries else ranks)(claim, evidence))
    if said.kind in ("plain", "version"):
        return _without_unit(claim, evidence)
    is_share = said.way == "of" and said.kind == "share"
    readings = values(claim, evidence, said.kind) if is_share or not said.way else []
    if said.way and (not is_share or claim.against or claim.passage.text.startswith(" of the time", said.end)):
        readings += comparisons(claim, evidence)
    if said.kind == "size" and not readings:  # as in "the index adds 2 MB"
        readings = values(claim, evidence, said.kind)
    excused = UNDECIDED if admits_doubt else None
    return _judged(said, (each._replace(withheld="") if each.withheld == excused else each for each in readings))


def _without_unit(claim: Claim, evidence: Evidence) -> Judgement | None:
    """It is a claim if it stands by the name of a measure, or in a table of times."""
    said, passage, words = claim.quantity, claim.passage, claim.words
    before, after = passage.text[: said.start], passage.text[said.end :]
    is_cell = said.kind == "plain" and bool(passage.table) and said.start - passage.start < 3
    if is_cell and words[0] - WEAK <= TIMES and not COUNTED.search(passage.column):
        return _time_in_cell(claim, evidence) if claim.names_query or claim.sides is not None else None
    if (of := RIGHT_OF_ALL.match(after)) and (shares := _shares_right(claim, evidence)):
        return _judged(said, (each._replace(value=each.value * int(of[1])) for each in shares))
    readings = values(replace(claim, sides=None) if said.kind == "version" else claim, evidence, said.kind)
    labels = {each.figure.label for each in readings}
    metric = re.search(rf"(?i)\b({METRIC}){'.*' if is_cell else LINK}$", before)
    if metric := metric or re.match(rf"(?i) (?!scored)({METRIC})", after):
        akin = {each for each in labels if each & label_of(metric[1]) or (metric[1] == "scored" and each in HEADLINES)}
        labels = named(labels, words[0]) or named(labels, words[1]) or akin
    elif said.kind == "version" or said.step < 1 or is_cell or before.endswith(": "):
        if not (labels := named(labels, words[0]) - set(HEADLINES)):
            return None
    else:
        return None if before.endswith(" of ") else _count(claim, evidence, re.split(r"[,;.]| and | but ", after)[0])
    return _judged(said, [each for each in readings if each.figure.label in labels])


def _shares_right(claim: Claim, evidence: Evidence) -> list[Reading]:
    is_said = re.search(r"(?i)\b(right|correct(ly)?|pass(e[sd])?)\b", claim.clause)
    found = values(replace(claim, words=(ACCURACY,) * 3, names_query=False), evidence, "share") if is_said else []
    return [each for each in found if each.figure.label == ACCURACY and not each.figure.step]


def _count(claim: Claim, evidence: Evidence, following: str) -> Judgement | None:
    """As in "2 queries were wrong". Too many things have a total, or can fail, for those words to name one."""
    counts = [each for each in evidence.figures[None] if type(each.value) is int and each.kind == "plain"]
    labels = named({each.label - {"total"} for each in counts}, label_of(following) - {"failed", "rank"})
    own = [each for each in counts if each.label - {"total"} in labels and each.sides & (claim.sides or each.sides)]
    return _judged(claim.quantity, [Reading(each.value, each) for each in own]) if own else None


def _time_in_cell(claim: Claim, evidence: Evidence) -> Judgement:
    unit, outcomes = re.search(rf"(?i)(?:\bin |\()({UNIT})\b", " ".join(claim.passage.around)), []
    for name in [unit[1]] if unit else ["ms", "s"]:
        (said := replace(claim.quantity)).take_unit(name)
        outcomes.append(_judged(said, values(claim, evidence, said.kind)))
    return next((each for each in outcomes if each.status == "supported"), outcomes[0])


def _judged(said: Quantity, found: Iterable[Reading]) -> Judgement:
    readings = list(found)
    matching = [each for each in readings if _matches(said, each)]
    if sound := [each.figure.trials for each in matching if not each.withheld]:
        return Judgement("supported", trials=min(sound, key=len))
    if matching or (readings and all(each.withheld for each in readings)):
        return Judgement("unsupported", (matching or readings)[0].withheld)
    if not readings:
        return Judgement("unsupported", "No cited run has such a figure for that query and platform.")
    value, figure, _ = min(readings, key=lambda each: (len(each.figure.label), each.figure.step > 0))
    true = _in_words(said, value)
    what = [*sorted(figure.label), figure.query, *(side.name for side in figure.sides if len(figure.sides) == 1)]
    reason = f"The run has {true}" + f" ({', '.join(filter(None, what))})" * any(what) + "."
    if said.way not in (None, "either", "of") and said.kind != "rank" and said.bound >= 0:
        is_turned = value < 0 if said.kind != "ratio" else (value - 1) * (float(said.number) + said.bound - 1) < 0
        reason = f"It is the wrong way round. {reason}" if is_turned else reason
    return Judgement("contradicted", reason, true)


def _matches(said: Quantity, reading: Reading) -> bool:
    if isinstance(said.number, str) or isinstance(reading.value, str):
        return said.number == reading.value
    value, step = reading.value / said.scale, reading.figure.step / said.scale
    if said.bound:
        return said.bound * (value - said.number) >= 0
    if step > said.step and not isclose(step, said.step):  # the page has fewer digits than the text
        return isclose(value, said.number)
    return abs(value - said.number) <= said.slack * (1 + 1e-9)


def _in_words(said: Quantity, value: Any) -> str:
    if isinstance(value, str) or said.kind == "rank":
        return f"rank {value}{' from the bottom' * (said.way == 'worse')}" if said.kind == "rank" else value
    value /= said.scale
    decimals = max(0, round(-log10(said.step or 1)), 2 - int(log10(abs(value)) // 1) if value % 1 else 0)
    return f"{value:,.{decimals}f}{' ' * (said.unit not in ('', '%', 'x'))}{said.unit}"
