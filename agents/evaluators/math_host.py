"""Compare two formulas with math-verify. This runs in a process of its own, which a time limit kills."""

import re
import resource
from contextlib import suppress
from typing import Any

from math_verify import LatexExtractionConfig, parse, verify

MOST_BYTES = 2 * 10**9
TINY = 1e-4
# Only LaTeX is parsed, by a grammar. math-verify's other reader hands its text to Python's eval.
AS_LATEX = [
    (r"(?:√|(?<![\\a-z])sqrt) ?(?:\(([^()]*)\)|([\d.]+|[a-z]))", r"\\sqrt{\1\2}"),
    (r"π|(?<![\\a-z])pi\b", r"\\pi "),
    (r"∞|(?i:infinity)", r"\\infty "),
    (r"(?<=\d) x (?=\d)|[\u00d7·]", r" \\cdot "),
    (r"(?:\*\*|\^)(?:(-?\d+(?!\^))|\(([^()]*)\))", r"^{\1\2}"),
    ("²", "^{2}"),
    ("³", "^{3}"),
    ("\N{MINUS SIGN}", "-"),
    (r"\\?\$|°", ""),
]

with suppress(ValueError, OSError):  # macOS has no such limit
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


def equal(expected: list[str], given: str) -> bool | None:
    """None if a formula cannot be read."""
    found, wanted = _parsed(given), list(map(_parsed, expected))
    if any(verify(each, found, timeout_seconds=None, raise_on_error=True) and _agree(each, found) for each in wanted):
        return True
    return False if found and all(wanted) else None


def _agree(wanted: list[Any], found: list[Any]) -> bool:
    """math-verify rounds, and so finds any two tiny numbers equal."""
    if not all(getattr(each[0], "is_number", False) for each in (wanted, found)):
        return True
    one, other = wanted[0].doit().evalf(), found[0].doit().evalf()
    return not (one.is_finite and 0 < abs(one) < TINY) or bool(abs(one - other) < TINY * abs(one))


def _parsed(formula: str) -> list[Any]:
    for written, latex in AS_LATEX:
        formula = re.sub(written, latex, formula)
    boxed = f"$\\boxed{{{' '.join(formula.split())}}}$"
    return parse(boxed, [LatexExtractionConfig(boxed_match_priority=0)], "no_fallback", "first_match", 0)


equal(["\\frac{1}{2}"], "\\sqrt{2}")  # the first comparison loads the grammar, which must not count as a reply's time
