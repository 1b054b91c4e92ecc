"""Choose the match for a case by the form of its expected answers, and apply it. No other case has a say."""

import re
from collections.abc import Callable
from functools import lru_cache

from ..records import Case, Grade
from ..words import words
from .choice import choice_match, letter_of, options_of
from .final_answer import Final, final_answer
from .formula import Formulas, is_formula, math_match, without_formulas
from .number import final_numbers, number_match
from .passage import copies_passage
from .phrases import Text
from .text import differ_only_in_spelling, exact_match, text_match
from .tokens import is_number, tokens
from .yes_no import truth_of, unanswerable_match, yes_no_match


@lru_cache(20_000)
def _has_one_number(answer: str) -> bool:
    return len(final_numbers(answer)) == 1 and not without_formulas(answer)[1]


MATCHES: dict[str, Callable[[Case, Final], Grade | Formulas]] = {
    "text": text_match,
    "number": number_match,
    "math": math_match,
    "choice": choice_match,
    "yesno": yes_no_match,
    "exact": exact_match,
    "unanswerable": unanswerable_match,
}
# Whether a match that the user names can read an expected answer.
READS: dict[str, Callable[[str], object]] = {
    "text": words,
    "number": _has_one_number,
    "choice": letter_of,
    "yesno": lambda answer: truth_of(answer) is not None,
}


def match_for(case: Case, named: str = "auto") -> str:
    """The named match, unless it cannot read the case's expected answers."""
    if case.unanswerable:
        return "unanswerable"
    if options_of(case) and named != "exact":
        return "choice"
    if named != "auto" and all(map(READS.get(named, bool), case.expected)):
        return named
    form = "number" if case.worked_number else _form(tuple(case.expected))
    if form == "number" and not all(map(READS[form], case.expected)):
        return "math"
    return "text" if form == "number" and (case.spans or differ_only_in_spelling(case)) else form


def compared(case: Case, answer: str, named: str = "auto") -> Grade | Formulas:
    name, final = match_for(case, named), final_answer(case, answer)
    if name not in ("choice", "exact") and case.passage and copies_passage(case, Text(final.text)):
        return Grade.failed("copied passage", "It repeats the passage, and picks no answer from it.")
    return MATCHES[name](case, final)


@lru_cache(20_000)
def _form(expected: tuple[str, ...]) -> str:
    if not any(map(words, expected)):
        return "exact"
    if all(truth_of(each) is not None for each in expected):
        return "yesno"
    if all(map(_is_number, expected)):
        return "number"
    return "math" if all(is_formula(each) or _is_number(each) for each in expected) else "text"


def _is_number(answer: str) -> bool:
    """A code such as 007 is none."""
    found = [token for token in tokens(answer) if token not in "$€£%"]
    return len(found) == 1 and is_number(found[0]) and not re.match(r"0\d", answer)
