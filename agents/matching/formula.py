"""The math match: find the formula that an answer ends on. A library then compares it with the expected one."""

import re
from typing import NamedTuple

import regex

from ..records import PASSED, Case, Grade
from .final_answer import Final
from .stance import REFUSED, is_refusal
from .tokens import VALUE, is_number, tokens

SYMBOL = r"\\(?:sqrt|pi|[dt]?frac|d?binom|log|ln|sin|cos|tan|infty)(?![a-z])|[√π∞]|(?<![a-z])(?:sqrt|pi)\b"
OPERAND = rf"(?:\d++(?:[.,]\d++)*+|{SYMBOL}|(?<![\p{{L}}\\'])[b-z](?![\p{{L}}']))"
OPERATOR = r"[ ]?(?:[+^/\u00d7·÷±]|\*\*?(?=[ ]?[\d(\\])|\\(?:times|cdot|div|pm)\b)[ ]?|[ ][-x\u2212][ ]|-(?=[a-z\\√])"
TERM = rf"(?:\\left|[({{\[]){{0,8}}+-?{OPERAND}(?:\\right|[)}}\]²³]|!(?=[}}$]))*+"
EXPRESSION = regex.compile(
    rf"(?:(?:[<>≤≥]|\\[lg]eq?\b)[ ]|(?<![\w.,])){TERM}(?:(?:{OPERATOR}|[ ](?={SYMBOL})|(?<=sqrt|√)[ ])?{TERM})*+"
)
OPERATION = re.compile(rf"{SYMBOL}|[-+^*\u00d7\u2212·÷±²³!<>≤≥]|\\[a-z]|\d ?x ?\d|\d[xyzin]\b|/[a-z]")
PLAIN_NUMBER = re.compile(r"[({\[]*-?\d*(?:\\[dt]?frac(?:\{-?\d+\}|\d){2}|[\d.,/]+)[)}\]]*")
UNIT = re.compile(r"[({]*[\d.,]*m(?:\^\{?[23]|[²³])[)}]*")
STAND_IN = 7_304_186_529_000  # no answer has these numbers
LATEX = re.compile(r"\\(?:begin|end|text|mbox|mathrm|operatorname)\{[^{}]*\}|\\[a-z]+|\bsqrt\b")
NOTATION = re.compile(
    r"\\(?!text|mbox)[a-z]{2}|[√π∞]|sqrt|[\w)}]\^|\w ?[+=<>*] ?[-\w(]|^[(\[].+,.+[)\]]$|^-?\d+(, -?\d+|,-\d+)+$"
    r"|^-?\d+[xyzi]$|^-\d*[a-z]$|[a-z] ?- ?\d+[a-z]|\b[xyzn] - \d|^[a-z] - [a-z]$"
    r"|\d - \d*[a-z]|\d-\d*[xyi]\b|\d[a-z] ?- ?\d"
)
PROSE_BEFORE = re.compile(r"^(?:[^\w\\$(\[{√π∞-]*(?!sqrt|pi\b)(?:[A-Za-z'\u2019]{2,}|I|a(?= [a-z]{2}))[,:]?\s+)+")
DOUBT = re.compile(r"(?i)\b(?:not|maybe|perhaps|either|(?:could|might|may) be)\b|n't\b")
LONGEST_FORMULA = 1000


class Formulas(NamedTuple):
    """A grade that is still open: the answer passes if `given` has the value of an expected answer."""

    expected: tuple[str, ...]
    given: str


def is_formula(text: str) -> bool:
    has_words = re.search(r"[^\W\d_π]{4}", LATEX.sub(" ", text)) or re.match(r"[A-Z]:\\", text)
    return bool(NOTATION.search(text)) and not has_words


def is_short(text: str) -> bool:
    return "\n" not in text and len(text) < 80


def without_formulas(text: str) -> tuple[str, dict[str, str]]:
    """Puts a number in the place of each formula, so that no part of one is read alone. Gives them by its token."""
    formulas: dict[str, str] = {}

    def stand_in(expression: regex.Match[str]) -> str:
        written = expression[0]
        if not (re.search(r"\d|pi|infty|[π∞]", written) and OPERATION.search(written)):
            return written
        if UNIT.fullmatch(written) or (PLAIN_NUMBER.fullmatch(written) and any(map(is_number, tokens(written)))):
            return written
        before, inner, after = _unwrapped(written)
        formulas[f"{VALUE}{STAND_IN + len(formulas)}"] = inner
        return f"{before}{STAND_IN + len(formulas) - 1}{after}"

    return EXPRESSION.sub(stand_in, text), formulas


def math_match(case: Case, final: Final) -> Grade | Formulas:
    if _squeezed(final.text) in map(_squeezed, case.expected):
        return PASSED
    sentences = [each for each in re.split(r"(?<=[.!?])\s+|\n\n", final.text) if re.search(r"[\d\\$√π∞=^]", each)]
    last = sentences[-1] if sentences else final.text
    if is_refusal(last):
        return REFUSED
    if DOUBT.search(last):
        return Grade.failed("hedged", "It denies its formula, or offers several.")
    spans = re.findall(r"(?s)\$\$?(.+?)\$|\\[(\[](.+?)\\[)\]]", last[-LONGEST_FORMULA:])
    written = ["".join(span) for span in spans] or [PROSE_BEFORE.sub("", last[-LONGEST_FORMULA:])]
    is_list = final.is_marked or re.search(r"[$)](?:,| or| and) [$\\][^$]+[$)]\W*$", last[-LONGEST_FORMULA:])
    given = (", ".join(written) if is_list else written[-1]).strip(" .*\n")
    if not given or (not sentences and re.search(r"[^\W\d]{4}", given) and not final.is_marked):
        return Grade.failed("no match", "It gives no formula.")
    return PASSED if _squeezed(given) in map(_squeezed, case.expected) else Formulas(tuple(case.expected), given)


def _squeezed(formula: str) -> str:
    return re.sub(r"(?<!\d)\s|\s(?!\d)|\$|\\left|\\right|(?<=\\)[dt](?=frac)", "", formula)


def _unwrapped(written: str) -> tuple[str, str, str]:
    """Splits off the brackets that belong to the text around it, such as those of `\\boxed{}`."""
    start, end = 0, len(written)
    surplus = sum(map(written.count, "({[")) - sum(map(written.count, ")}]"))
    while start < end and (surplus > 0 and written[start] in "({["):
        start, surplus = start + 1, surplus - 1
    while start < end and (surplus < 0 and written[end - 1] in ")}]"):
        end, surplus = end - 1, surplus + 1
    if written[start] + written[end - 1] == "{}":
        start, end = start + 1, end - 1
    return written[:start], written[start:end], written[end:]
