"""The choice match: take the option that the answer chose."""

import re
from functools import lru_cache

from ..records import LETTERS, PASSED, Case, Grade
from ..words import words
from .final_answer import Final
from .phrases import Text, key_words, without_articles
from .stance import REFUSED, is_refusal

LISTED = re.compile(r"(?:^|(?<=\s))\(?([A-Za-z])[).:]\s+")
LETTER = re.compile(
    r"(?<![A-Za-z\d'\u2019°/.+-])(?:([A-Z])|([a-z])(?=\)))(?![A-Za-z\d'\u2019+#]|[.-]\w)|(?<=/)([A-Z])\b"
)
NAMED = r"(?i:option |choice )?[*_(\[]{0,3}(?<![A-Za-z])([A-Z])(?![A-Za-z])[*_)\]]{0,3}"
CHOSEN = re.compile(
    rf"(?<!not )(?<!n't )\b(?i:choose|pick|select|go with|(?:correct|right|best) (?:option|choice|one) is:?) {NAMED}"
    rf"|\b(?i:so|thus|therefore|hence),? (?:it is |it's )?{NAMED}\.?\s*$"
    rf"|{NAMED} is (?:the )?(?:correct|right|best|answer)\b(?! only| if| when)"
)
RULED_OUT = re.compile(
    rf"\b(?i:not|nor|neither|unlike|rather than|instead of|rule out) {NAMED}"
    rf"|{NAMED}(?:(?:, | and | or ){NAMED}){{0,8}} (?:(?:is|are) (?:wrong|incorrect|false|not)|isn't|aren't)\b"
)
HEDGE = re.compile(r"\b[A-Z][*_)]{0,3}(?:,? (?:or|and) (?:maybe )?|, ?| ?/ ?| )[*_(]{0,3}[A-Z]\b(?! [a-z])")
SENTENCE_END = re.compile(r"(?<=[.!])\s+|\s*\n|;| (?=\()|,? (?:because|since|while|whereas)\b")
CHOOSING_WORDS = {*words("it is it's I think the correct right best answer option choice one would say")}
REMARK = re.compile(r"(?i)\b(?:wrong|incorrect|not|isn't|too|false|no)\b")
WAVERS = re.compile(r"\W*[A-Z]\W+(?i:or|maybe|perhaps|or maybe|or perhaps) \W?[A-Z]\b")
RETHINKS = re.compile(r"(?i)^\W*(?:or|maybe|perhaps)\b|\b(?:wait|actually|second thought|also (?:right|correct))\b")


def options_of(case: Case) -> dict[str, str]:
    """By letter: the case's own options, or those that its question lists if the expected answers are their letters."""
    if case.choices:
        return dict(zip(LETTERS, case.choices, strict=False))
    if not (case.expected and all(map(letter_of, case.expected))):
        return {}
    listed = _listed(case.question)
    return listed if all(letter_of(each) in listed for each in case.expected) else {}


def letter_of(answer: str) -> str | None:
    found = re.fullmatch(r"(?i)[\W_]{0,4}(?:option |choice )?([a-z])[\s.)\]*_$]{0,4}", answer)
    return found[1].upper() if found else None


def choice_match(case: Case, final: Final) -> Grade:
    options = options_of(case) or dict.fromkeys(LETTERS, "")
    given = _opening_choice(final.text, options) or chosen(final.text, options)
    if WAVERS.match(final.text):
        return Grade.failed("no match", "It chooses several options.")
    if len(given) == 1 and given <= set(map(letter_of, case.expected)):
        return PASSED
    if len(given) == 1:
        return Grade.failed("wrong answer", f"It chose {given.pop()}.")
    if is_refusal(final.text):
        return REFUSED
    offered = {*words(" ".join([*options, *options.values(), case.question])), "or", "and", "maybe"}
    if letter_of(final.text) or HEDGE.search(final.text) or offered.issuperset(words(final.text)):
        return Grade.failed("no match", "It chooses several options." if given else "It chooses no option.")
    return Grade.undecided("It names several options." if given else "It names no option.")


def _opening_choice(answer: str, options: dict[str, str]) -> set[str]:
    """A first sentence that only chooses. What follows are remarks, unless it chooses anew or goes on listing."""
    for end in list(SENTENCE_END.finditer(answer))[:2][::-1]:
        head, rest = answer[: end.start()], answer[end.end() :].lstrip()
        if len(given := chosen(head, options)) != 1 or CHOSEN.search(without_articles(rest)) or RETHINKS.search(rest):
            continue
        letter = min(given)
        said = set(words(head)) - set(words(f"{letter} {options[letter]}"))
        if said <= CHOOSING_WORDS and not (LISTED.match(rest.lstrip("*_- ")) and not REMARK.search(rest[:200])):
            return given
    return set()


@lru_cache(1000)
def _listed(question: str) -> dict[str, str]:
    labels: list[re.Match[str]] = []
    for label in LISTED.finditer(question):
        if label[1].upper() == LETTERS[len(labels) : len(labels) + 1]:
            labels.append(label)
    ends = [label.start() for label in labels[1:]] + [len(question)]
    texts = [question[label.end() : end].strip().partition("\n")[0] for label, end in zip(labels, ends, strict=False)]
    return dict(zip(LETTERS, texts, strict=False)) if len(texts) > 1 else {}


def chosen(answer: str, options: dict[str, str]) -> set[str]:
    if (alone := letter_of(answer)) in options:
        return {str(alone)}
    whole = Text(answer)
    if len(answer) < 2000 and (same := {at for at, text in options.items() if key_words(text) == key_words(answer)}):
        return same if key_words(answer) else set()
    for letter, text in options.items():  # the letters in "D) Both A and B" are not chosen
        for label in (f"{letter}) ", f"{letter}. ", f"{letter}: ") if text else ():
            answer = answer.replace(label + text, f"{letter}) ")
    plain = without_articles(re.sub(r"(?<=\b(?:[Oo]ption|[Cc]hoice) )[a-z]\b", lambda each: each[0].upper(), answer))
    stated = [each for each in CHOSEN.finditer(plain) if each[each.lastindex or 0] in options]
    if stated and not HEDGE.search(plain[max(0, stated[-1].start() - 8) : stated[-1].end() + 12]):
        return {stated[-1][stated[-1].lastindex or 0]}
    plain = RULED_OUT.sub(" ", plain)
    named = [each for each in LETTER.finditer(plain) if each[0].upper() in options]
    labelled = {each[0] for each in named if _is_label(plain, each)}
    if named and _opens_line(plain, named[0]) and len(labelled) == 1 and not HEDGE.match(plain, named[0].start()):
        return {named[0][0].upper()}
    if named:
        return {each[0].upper() for each in named}
    held = {letter: text for letter, text in options.items() if whole.holds(text) and not whole.holds(f"not {text}")}
    return {at for at in held if not any(Text(held[other]).holds(held[at]) for other in held if other != at)}


def _is_label(text: str, letter: re.Match[str]) -> bool:
    after = text[letter.end() : letter.end() + 4].lstrip("*_")
    return after.startswith(")") or (after.startswith((".", ":", "\n", " - ", ", ")) and _opens_line(text, letter))


def _opens_line(text: str, letter: re.Match[str]) -> bool:
    return not text[max(0, letter.start() - 20) : letter.start()].rpartition("\n")[2].strip("*_([-# ")
