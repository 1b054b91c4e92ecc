"""SQuAD's exact match and F1 (Rajpurkar et al., 2016), for comparison with published figures. They decide no grade."""

import re
import string
from collections import Counter

from ..records import Case
from .stance import declines

NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def squad_scores(case: Case, answer: str) -> tuple[float, float]:
    """Each is the best over the expected answers."""
    if case.unanswerable:
        abstains = float(not answer or declines(answer))
        return abstains, abstains
    given, expected = _words(answer), list(map(_words, case.expected))
    return float(given in expected), max(_f1(given, each) for each in expected)


def _words(text: str) -> list[str]:
    return re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(NO_PUNCTUATION)).split()


def _f1(given: list[str], expected: list[str]) -> float:
    if not (given and expected):
        return float(given == expected)
    return 2 * (Counter(given) & Counter(expected)).total() / (len(given) + len(expected))
