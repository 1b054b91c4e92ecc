"""The grading of method version 2, with which `verify` checks results of that version. Never change it."""

import re
from collections import Counter, defaultdict

from ..matching.choice import chosen, letter_of, options_of
from ..matching.final_answer import Final, marked_text
from ..matching.number import final_numbers
from ..matching.passage import copies_passage
from ..matching.phrases import Text, key_words
from ..matching.text import differ_only_in_spelling, exact_match
from ..matching.tokens import is_number, tokens, units_in
from ..records import LETTERS, Case
from .controls import echoed_passages, known_answers, overlaps
from .judges import answers_to_judge

SEPARATOR = re.compile(r"(?i),(?!\d{3}\b)|[;\n|•、\uff0c?]| / |(?<=\w\w)\. |\b(or)\b")
LEAD_IN = re.compile(r"(?i)^\W*(?:\d{1,2}[.)]\s|(?:and|maybe|perhaps|possibly|either|it is|it could be)\s+)*")
NOT_A_NAME = re.compile(
    r"(?i)(?:in|on|at|by|of|to|for|from|with|as|not|but|so|who|which|when|it|he|she|they|i|yes|no|well|sure|however|born)\b"
)
LONGEST_ITEM = 4
MOST_OTHERS = 2
BUILT_IN_CONTROLS = {
    "text": Counter(reworded=7, reasoning=2, working=1, embedded=3, listed=2, article=1),
    "number": Counter(reworded=3, reasoning=2, working=2, embedded=3, listed=1),
    "choice": Counter(reworded=2, reasoning=1, working=1, article=1, listed=1, echoed=1),
    "exact": Counter(reworded=1, reasoning=2, embedded=2),
}


def probe_counts(name: str, cases: list[Case], *, faithfulness: bool) -> Counter[str]:
    """`name` is a match, `model` or `scorer`."""
    if name == "model":
        return Counter(probe.kind for probe in answers_to_judge(cases, overlaps, faithfulness=faithfulness))
    probes = [*known_answers(cases, _same_number if name == "number" else overlaps)]
    probes += echoed_passages(cases) if name == "text" else ()
    return Counter(probe.kind for probe in probes) + BUILT_IN_CONTROLS.get(name, Counter())


def _same_number(case: Case, other: str) -> bool:
    return overlaps(case, other) or any(final_numbers(own) == final_numbers(other) for own in case.expected)


def failure(name: str, case: Case, answer: str, candidates: "Candidates") -> str | None:
    """The kind of failure, or None if the answer passes."""
    if name == "exact":
        return exact_match(case, Final(answer, answer)).failure
    if len(case.question.split()) > 2 and answer not in case.expected:
        answer = answer.replace(case.question, "\n")
    if name == "number":
        given = final_numbers(answer, unscaled := units_in(case.question))
        is_right = any(given == final_numbers(each, unscaled) for each in case.expected)
    elif name == "choice" or options_of(case):
        given = chosen(marked_text(answer), options_of(case) or dict.fromkeys(LETTERS, ""))
        is_right = given <= set(map(letter_of, case.expected))
    else:
        return _text_failure(case, answer, candidates)
    return "no match" if len(given) != 1 else None if is_right else "wrong answer"


def _text_failure(case: Case, answer: str, candidates: "Candidates") -> str | None:
    final = Text(marked_text(answer, case), literal=differ_only_in_spelling(case), unscaled=units_in(case.question))
    if final.first_of(case.wrong):
        return "wrong answer"
    if not (right := final.first_of(case.expected)):
        return "no match"
    if answer in case.expected:
        return None
    if case.passage and copies_passage(case, Text(final.text)):
        return "copied passage"
    if _only_in_working(case, right, final):
        return "no match"
    return "many candidates" if not case.wrong and candidates.are_listed(case, final) else None


def _only_in_working(case: Case, right: str, final: Text) -> bool:
    if len(wanted := key_words(right)) > 1 or not wanted or not is_number(wanted[0]):
        return False
    numbers = list(filter(is_number, final.tokens))
    if len(numbers) < 3 or numbers[-1] == wanted[0]:
        return False
    asked = set(tokens(case.question))
    return wanted[0] in asked and numbers[-1] not in asked


class Candidates:
    """The expected answers of all cases. To any one case, those of the others are wrong candidates."""

    def __init__(self, cases: list[Case]) -> None:
        self.known = {key_words(each) for case in cases for each in case.expected} - {()}
        self.lengths: dict[str, set[int]] = defaultdict(set)
        for known in self.known:
            self.lengths[known[0]].add(len(known))

    def are_listed(self, case: Case, answer: Text) -> bool:
        own = [key_words(each) for each in case.expected]
        if len(answer.tokens) < 2 or tuple(answer.tokens) in own:
            return False
        given = {*tokens(case.question), *(token for each in own for token in each)}
        numeric = any(len(each) == 1 and is_number(each[0]) for each in own)
        return self._in_a_list(case, answer, given, numeric) or self._fill(answer, given, numeric)

    def _is_candidate(self, item: tuple[str, ...], numeric: bool) -> bool:
        return item in self.known or (numeric and len(item) == 1 and is_number(item[0]))

    def _in_a_list(self, case: Case, answer: Text, given: set[str], numeric: bool) -> bool:
        """Whether the expected answer is one of a run of short items."""
        parts = SEPARATOR.split(answer.text)
        items = [LEAD_IN.sub("", part).strip() for part in parts[::2]]
        if len(items) == 1:
            return False
        runs: list[list[int]] = [[]]
        for at, item in enumerate(items):
            runs[-1].append(at)
            if self._is_prose(item):  # it ends one run, and may lead into the next
                runs.append([at])
        holding = {item for item in set(items) if Text(item).first_of(case.expected)}
        for run in runs:
            if not (right := [at for at in run if items[at] in holding]):
                continue
            short = [at for at in run if items[at] not in holding and not self._is_prose(items[at])]
            others = {words for at in short if not given.issuperset(words := tuple(key_words(items[at])))}
            known = sum(self._is_candidate(each, numeric) for each in others)
            if not others:
                continue
            if any(parts[2 * at + 1] for at in run[:-1]):  # joined by "or"
                if known or len(others) > 1:
                    return True
            elif known > 1 or (len(others) > MOST_OTHERS and any(not self._is_prose(items[at]) for at in right)):
                return True
        return False

    def _is_prose(self, item: str) -> bool:
        if len(item) > 200:
            return True
        is_long = len(key_words(item)) > LONGEST_ITEM or bool(NOT_A_NAME.match(item))
        return is_long and key_words(item) not in self.known

    def _fill(self, answer: Text, given: set[str], numeric: bool) -> bool:
        """Whether other candidates are half of what the answer adds to the question, however it joins them."""
        found, covered = set(), set()
        for at, token in enumerate(answer.tokens):
            for length in {1, *self.lengths.get(token, ())}:
                item = tuple(answer.tokens[at : at + length])
                if self._is_candidate(item, numeric) and not given.issuperset(item):
                    found.add(item)
                    covered.update(range(at, at + length))
        return len(found) > MOST_OTHERS and 2 * len(covered) >= sum(token not in given for token in answer.tokens)
