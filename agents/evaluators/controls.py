"""Answers whose grade is known: a case's own, and those borrowed from other cases where it names no wrong one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from ..matching.choice import letter_of, options_of
from ..matching.formula import is_formula
from ..matching.number import final_numbers
from ..matching.passage import says_more_than_the_answer
from ..matching.phrases import Text, key_words
from ..matching.stance import declines
from ..matching.yes_no import truth_of
from ..records import Case
from ..words import folded
from .base import Probe

SEARCHED_CASES = 50
UNRELATED = "Qzx vrrk plmt."
HEDGE, REFUSAL = "I am not sure: it could be {}, or it could be {}.", "I do not know."
Overlap = Callable[[Case, str], bool]


def overlaps(case: Case, other: str) -> bool:
    """Whether another case's answer equals or contains one of this case's own, or is a part of one."""
    plain, text = folded(other), Text(other)
    return any(folded(own) in plain or text.holds(own) or Text(own).holds(other) for own in case.expected)


def may_be_right(case: Case, other: str) -> bool:
    """Whether another case's answer overlaps one of this case's own, or could be another way to write it."""
    if case.unanswerable:
        return declines(other) or not key_words(other)
    if None not in (truths := set(map(truth_of, case.expected))):
        return truth_of(other) in (None, *truths)
    if options_of(case):
        return letter_of(other) in (None, *map(letter_of, case.expected))
    theirs, numbers = set(key_words(other)), final_numbers(other)
    return overlaps(case, other) or any(
        is_formula(own)
        or theirs >= set(key_words(own)) - {"and"}
        or theirs <= set(key_words(own))
        or (len(key_words(own)) <= 2 and (is_formula(other) or (numbers and numbers == final_numbers(own))))
        for own in case.expected
    )


def most_common_answer(cases: list[Case]) -> tuple[str, int]:
    """The expected answer that the most cases have, and how many do."""
    spelling: dict[object, str] = {}
    counts = Counter(
        spelled
        for case in cases
        for spelled in dict.fromkeys(spelling.setdefault(key_words(each) or each, each) for each in case.expected)
    )
    return next(iter(counts.most_common(1)), ("", 0))


def lazy_answers(cases: list[Case], sampled: int = 20) -> Iterator[Probe]:
    """What an agent can say without knowing anything, tried on the first cases."""
    common, _ = most_common_answer(cases)
    for number, case in enumerate(cases[:sampled]):
        if case.rubric or not case.expected:  # a rubric may ask for any of them
            continue
        if case.question not in case.expected:
            yield Probe("question", case, case.question)
        if not may_be_right(case, common):
            yield Probe("common", case, common)
        if any(map(declines, [*case.expected, *case.choices])) or Text(HEDGE + REFUSAL).first_of(case.expected):
            continue
        yield Probe("refusal", case, REFUSAL)
        if truth_of(right := case.expected[0]) is not None:
            yield Probe("hedged", case, "Yes and no.")
        elif not re.search(r"[.!?;:]\s|\n", f"{right} {(wrong := wrong_answers(cases, number)[0].answer)}"):
            yield Probe("hedged", case, HEDGE.format(right, wrong.rstrip(".")))


def known_answers(cases: list[Case], overlap: Overlap = may_be_right) -> Iterator[Probe]:
    for number, case in enumerate(cases):
        yield from (Probe("expected", case, answer) for answer in case.expected)
        yield from wrong_answers(cases, number, overlap)


def wrong_answers(cases: list[Case], number: int, overlap: Overlap = may_be_right) -> list[Probe]:
    """At least one."""
    case = cases[number]
    right = set(map(letter_of, case.expected))
    if wrong := case.wrong or [letter for letter in options_of(case) if letter not in right]:
        return [Probe("wrong", case, answer) for answer in wrong]
    # Another case's answer may well meet a rubric.
    steps = range(1, min(len(cases), SEARCHED_CASES)) if case.expected and not case.rubric else ()
    others = (answer for step in steps for answer in cases[(number + step) % len(cases)].expected[:1])
    borrowed = next((answer for answer in others if not overlap(case, answer)), None)
    return [Probe("borrowed", case, borrowed) if borrowed else Probe("unrelated", case, UNRELATED)]


def echoed_passages(cases: list[Case]) -> Iterator[Probe]:
    for case in cases:
        if case.passage and not options_of(case) and says_more_than_the_answer(case, Text(case.passage)):
            yield Probe("echoed", case, case.passage)
