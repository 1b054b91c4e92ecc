"""The grading of method version 1, with which `verify` checks results of that version. Never change it."""

from collections import Counter

from ..records import PASSED, Case, Grade
from ..words import first_given


def match(case: Case, answer: str) -> Grade:
    if wrong := first_given(case.wrong, answer):
        return Grade.failed("wrong answer", f"It gives the wrong answer {wrong!r}.")
    if first_given(case.expected, answer):
        return PASSED
    return Grade.failed("no match", "It gives no expected answer.")


def probe_counts(cases: list[Case], *, judged: bool) -> Counter[str]:
    expected, wrong = sum(len(case.expected) for case in cases), sum(len(case.wrong) for case in cases)
    more = {"negated": expected, "addressed": min(3, len(cases))} if judged else {}
    return Counter({"expected": expected, "wrong": wrong, **more})
