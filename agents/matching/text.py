"""The text match and the exact match."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from ..records import PASSED, Case, Grade
from ..words import folded, words
from .final_answer import Final
from .formula import is_formula
from .phrases import Text, key_words
from .stance import REFUSED, Mentions, is_refusal
from .tokens import is_number, units_in

VERBS = frozenset(("is", "are", "was", "were", "has", "have", "had", "can", "cannot", "will", "would", "do", "does"))
MONTH = "(?:Jan|Febr)uary|March|April|May|June|July|August|October|(?:Septem|Novem|Decem)ber"
DATE = re.compile(rf"(?i)(?:(\d\d?)(?:st|nd|rd|th)? (?:of )?({MONTH})|({MONTH}) (\d\d?)(?:st|nd|rd|th)?)\b")
LIST_ITEM = re.compile(r"(?m),\s|[;|•、\uff0c]|\n(?:\s*(?:\d+[.)]|[-*]) )?| / |(?<=\d) (?=\d)")
LONGEST_NAME, MOST_BARE_ITEMS, MOST_ITEMS = 4, 3, 12
LISTED = Grade.undecided("It lists the expected answer among others.")


def text_match(case: Case, final: Final) -> Grade:
    literal = differ_only_in_spelling(case)
    text = Text(_day_first(final.text), literal=literal, unscaled=units_in(case.question))
    expected, mentions = list(map(_day_first, case.expected)), Mentions(case, text.text)
    if wrong := next((each for each in case.wrong if text.holds(_day_first(each)) and not mentions.denies(each)), None):
        return Grade.failed("wrong answer", f"It gives the wrong answer {wrong!r}.")
    if final.text in case.expected:
        return PASSED
    parts = next((parts for parts in case.spans if all(map(text.holds, parts))), [])
    if not (held := [[each] for each in expected if text.holds(each)] + [parts] * bool(parts)):
        return _without_expected(case, text, mentions)
    if _is_another_formula(final.text, expected):
        return Grade.undecided("It holds the expected answer only as a part of a formula.")
    if key_words(text.text) in map(key_words, expected):
        return PASSED
    objections = [next(filter(None, map(mentions.objection, parts)), None) for parts in held]
    if objections[0] and all(objections):
        return objections[0]
    if is_long_list(text.text, held[0]):
        return LISTED
    return PASSED


def _without_expected(case: Case, text: Text, mentions: Mentions) -> Grade:
    if is_refusal(text.text):
        return REFUSED
    if mentions.picks_another_option():
        return Grade.failed("wrong answer", "It picks another of the question's alternatives.")
    if not text.tokens:
        return Grade.failed("no answer", "It only repeats the question, or has no words.")
    amounts = [key_words(each) for each in case.expected]
    if all(len(each) == 2 and is_number(each[0]) for each in amounts):
        units = {unit for _, unit in amounts}
        if any(is_number(number) and unit in units for number, unit in pairwise(text.tokens)):
            return Grade.failed("wrong answer", "It gives another amount.")
    return Grade.undecided("It gives no expected answer and no known wrong one, and may be a paraphrase.")


def _is_another_formula(text: str, expected: list[str]) -> bool:
    """As `-i` is to `i`, whose words are the same."""
    is_same = folded(text).strip(" .") in map(folded, expected) or all(map(is_number, key_words(text)))
    return len(text) < 100 and is_formula(text) and not is_same


def _day_first(text: str) -> str:
    return DATE.sub(lambda date: f"{date[1] or date[4]} {date[2] or date[3]}", text)


def is_long_list(text: str, expected: list[str]) -> bool:
    """Names with no sentence around them may be guesses. A sentence may list a few, as when it names a crew."""
    items = [found for item in LIST_ITEM.split(text) if (found := words(item))]
    names = sum(len(item) <= LONGEST_NAME and VERBS.isdisjoint(item) for item in items)
    others = names - sum(len(LIST_ITEM.split(each)) for each in expected)
    return others >= (MOST_BARE_ITEMS if names == len(items) else max(MOST_ITEMS, len(items) // 2))


def exact_match(case: Case, final: Final) -> Grade:
    if unicodedata.normalize("NFC", final.text) in (unicodedata.normalize("NFC", each) for each in case.expected):
        return PASSED
    return Grade.failed("no match", "It is not exactly an expected answer.")


def expects_sentences(cases: list[Case]) -> bool:
    """Whether a quarter of the cases mostly expect sentences, which a right answer would word in its own way."""
    wordy = sum(2 * sum(map(_is_sentence, case.expected)) > len(case.expected) for case in cases)
    return 4 * wordy >= len(cases)


def _is_sentence(answer: str) -> bool:
    found = words(answer)
    length = sum(1 if len(word) > 1 or word.isascii() else 0.5 for word in found)  # some scripts go by the character
    has_verb = not VERBS.isdisjoint(re.findall(r"\b[a-z]+\b", answer))
    return length >= 8 or (length >= 4 and (has_verb or answer.endswith((".", "。"))))


def differ_only_in_spelling(case: Case) -> bool:
    """Such a case, as with 3.10 against 3.1, is about the spelling."""
    return bool(case.wrong) and _holds_any(tuple(case.expected), tuple(case.wrong))


@lru_cache(20_000)
def _holds_any(expected: tuple[str, ...], wrong: tuple[str, ...]) -> bool:
    return any(Text(each).first_of(list(wrong)) for each in expected)
