"""The number match: take the final answer, and compare its value."""

import re
from fractions import Fraction
from itertools import takewhile

from ..records import PASSED, Case, Grade
from ..words import words
from .final_answer import Final, marked
from .formula import Formulas, is_short, without_formulas
from .phrases import Text
from .stance import REFUSED, Mentions, is_refusal
from .text import LISTED, is_long_list
from .tokens import VALUE, is_number, tokens, units_in

ASIDE = re.compile(r"<<[^<>\n]{0,200}>>|(?<=[\w.%*] )\([^()\n]{0,200}\)")
REASON = re.compile(r"(?<=\S) (?:since|as|which)\b")
UNIT_POWER = re.compile(r"(?<=[a-z}])\^\{?[23]\}?")
BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")
FILLERS = ("$", "€", "£", "%", "maybe", "perhaps", "possibly")
WORKING = re.compile(r"(?i)=|\b(?:therefore|thus|hence)\b|(?:^|[.,]\s+)so\b")
ARITHMETIC = re.compile(r"[-+*/x\u00d7\d\s.,()]+")
PLAINLY_NONE = re.compile(r"(?i)\b(?:the|this|is|are|to|with|infinit\w+|undefined|no solutions?)\b")
QUANTITY = re.compile(
    r"(?i:\b(?:none|no(?! solution)|nil|nothing|once|twice|single|both|pair|couple|half|third|quarter|dozen"
    r"|hundred|thousand|million|decade|century|first|second|\w+(?:[fhnrx]|ie)th)\b)|\b[IVXLCDM]{2,}\b"
)
LABELLED = re.compile(r"\b(?:on|in|at) (?!total|all|about|around|least|most)[a-z]+$")  # as in "on deck 2"
SET_BESIDE = re.compile(r"\b(?:than|between|compared|unlike|versus|(?:up|down) from)\b|(?:out of|\d to)$")
CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen", "¢": "cent"}


def number_match(case: Case, final: Final) -> Grade | Formulas:
    unscaled = units_in(case.question)
    answer, formulas = without_formulas(final.whole)
    wanted = {number for each in case.expected for number in final_numbers(each, unscaled)}
    given = final_numbers(answer, unscaled)
    mentions = Mentions(case, without_formulas(final.text)[0] if final.is_marked else answer)
    if len(given) > 1 or _is_list(mentions.reply):
        return Grade.failed("no match", "It gives several numbers.")
    if not given:
        return _without_number(case, final.text)
    formula = formulas.get(last := given.pop())
    if formula and (final.is_marked or is_short(final.text) or not ARITHMETIC.fullmatch(formula)):
        return Mentions(case, answer).objection(last.removeprefix(VALUE)) or Formulas(tuple(case.expected), formula)
    is_worked = case.worked_number or final.is_marked or WORKING.search(answer)
    if not is_worked and (grade := _in_prose(case, Text(answer, unscaled=unscaled), mentions, wanted)):
        return grade
    if last in wanted:
        return mentions.objection(last.removeprefix(VALUE), may_echo=not is_worked) or PASSED
    if not case.worked_number and not formula and any(_is_near(last, each, final.text, case) for each in wanted):
        return Grade.undecided("Its number may be the expected one, rounded or as a percentage.")
    value = Fraction(last.removeprefix(VALUE))
    written = formula or str(value if value.denominator == 1 else float(value))
    return Grade.failed("wrong answer", f"Its final number is {written[:60]}.")


def _without_number(case: Case, answer: str) -> Grade:
    """It may still give one in words that we cannot read, such as "a dozen" or "drei"."""
    if is_refusal(answer):
        return REFUSED
    if case.worked_number or not words(answer) or (PLAINLY_NONE.search(answer) and not QUANTITY.search(answer)):
        return Grade.failed("no match", "It gives no number.")
    return Grade.undecided("It gives no number that the match can read.")


def _in_prose(case: Case, text: Text, mentions: Mentions, wanted: set[str]) -> Grade | None:
    """In a sentence the answer need not come last, as in "It holds 3 bikes on deck 2". None leaves it to the last."""
    if wrong := next((each for each in case.wrong if text.holds(each) and not mentions.denies(each)), None):
        return Grade.failed("wrong answer", f"It gives the wrong answer {wrong!r}.")
    if wanted.isdisjoint(text.tokens):
        return REFUSED if is_refusal(text.text) else None
    named, due = _currencies(text.text), _currencies(" ".join(case.expected))
    if named and due and named.isdisjoint(due):
        return Grade.failed("wrong answer", "It gives another currency.")
    right = text.first_of(case.expected) or min(wanted.intersection(text.tokens)).removeprefix(VALUE)
    if objection := mentions.objection(right):
        return objection
    if is_long_list(text.text, [right]):
        return LISTED
    if " than " not in case.question and any(f" than {each} " in text.joined for each in wanted):
        return Grade.undecided("It gives the expected number only as a bound.")
    asked, years = set(tokens(case.question)), set(map(_is_year, wanted))
    rivals = [
        at
        for at, token in enumerate(text.tokens)
        if is_number(token)
        and token not in asked | wanted
        and _is_year(token) in years
        and not LABELLED.search(" ".join(text.tokens[max(0, at - 2) : at]))
        and not mentions.denies(token.removeprefix(VALUE))
    ]
    if not rivals or (case.wrong and rivals[-1] < len(text.tokens) - 1):
        return PASSED
    last = max(at for at, token in enumerate(text.tokens) if is_number(token))
    ends_on_one = rivals[-1] == len(text.tokens) - 1 or not wanted.isdisjoint(final_numbers(text.text, text.unscaled))
    # Of two years, neither is the working for the other.
    if ends_on_one and years == {False} and not SET_BESIDE.search(" ".join(text.tokens[max(0, last - 4) : last])):
        return None
    return Grade.undecided("It gives the expected number among others.")


def _currencies(text: str) -> set[str]:
    return {sign for sign, name in CURRENCIES.items() if sign in text or re.search(rf"(?i)\b{name}s?\b", text)}


def _is_list(text: str) -> bool:
    found = [token for token in tokens(text, spelled=False) if token not in (*FILLERS, "and")]
    return len(set(found)) > 1 and all(map(is_number, found))


def _is_year(number: str) -> bool:
    return bool(re.fullmatch(r"(1\d|20)\d\d", number.removeprefix(VALUE)))


def _is_near(given: str, wanted: str, answer: str, case: Case) -> bool:
    one, other = (Fraction(each.removeprefix(VALUE)) for each in (given, wanted))
    if "%" in "".join([answer, *case.expected]) and (one == 100 * other or other == 100 * one):
        return True
    return min(one.denominator, other.denominator) > 1 and abs(one - other) <= abs(other) / 100


def final_numbers(answer: str, unscaled: frozenset[str] = frozenset()) -> set[str]:
    """The marked number, or else the last one. There are several if the answer offers a choice."""
    if mark := marked(answer):
        found = _tokens(REASON.split(mark.text, maxsplit=1)[0], unscaled)
        first = next((at for at, token in enumerate(found) if is_number(token)), None)
        # A marker that opens the reply, as a label for all of it, may be followed by the working.
        is_label = mark.start < 3 and len(answer) - mark.end > len(mark.text) + 5
        if first is not None and first < (1 if is_label else 3) and "=" not in found:
            return _offered(found[first:])
        answer = answer[mark.end :] if first is None or is_label else mark.text
    last_line = answer.strip().rpartition("\n")[2]
    bold = [each for each in BOLD.findall(last_line) if re.search(r"\d", each) and not each.endswith(":")]
    found = _tokens(bold[0] if len(bold) == 1 else answer, unscaled)[::-1]
    last = next((at for at, token in enumerate(found) if is_number(token)), None)
    return set() if last is None else _offered(found[last:])


def _tokens(text: str, unscaled: frozenset[str]) -> list[str]:
    """Numbers in brackets or in words count only where there is no other."""
    text = UNIT_POWER.sub("", text)
    for candidate, spelled in ((ASIDE.sub(" ", text), False), (text, False), (text, True)):
        if any(map(is_number, found := tokens(candidate, spelled=spelled, unscaled=unscaled))):
            return [token for token in found if token not in FILLERS]
    return []


def _offered(found: list[str]) -> set[str]:
    run = list(takewhile(lambda token: is_number(token) or token == "or", found))
    numbers = set(filter(is_number, run))
    return numbers if "or" in run or len(numbers) > 2 else {found[0]}
