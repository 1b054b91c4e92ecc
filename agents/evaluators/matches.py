"""The evaluator that needs no model: it gives each case the match that its expected answers call for."""

from collections.abc import Iterator
from typing import get_args

from ...contracts.errors import invalid
from ..matching.forms import compared, match_for
from ..matching.formula import Formulas
from ..records import Case, Grade, RunSeen
from ..request import MatchName
from .base import Probe
from .controls import echoed_passages, known_answers, lazy_answers
from .formulas import formula_process, grade_formulas

READABLE = {"number": "a number", "choice": "the letter of an option", "yesno": "yes or no"}
EITHER = "Which is older, the Tern or the Skua?"
OPTIONS = "Which is a fish? A) cod B) crab C) seal"
REASONING = [
    ("reworded", "", "8", "<think>Is it 5? No.</think>8"),
    ("reasoning", "", "8", "<think>Is it 8?</think>5"),
    ("reasoning", "", "8", "<think>It may be 8"),
    ("reworded", "", "8", '{"reasoning": "Is it 5?", "answer": "8"}'),
    ("reasoning", "", "8", '{"answer": "5", "reasoning": "It may be 8"}'),
]
NUMBERS = [
    ("reworded", "", "1200", "It costs $1,200.00."),
    ("reworded", "", "0.5", "\\boxed{\\frac{1}{2}}"),
    ("working", "", "8", "There are 8 rows of 5. Answer: 40"),
    ("embedded", "", "8", "It is 18."),
    ("embedded", "", "8", "It is -8."),
    ("embedded", "", "8", "It is 8/9."),
    ("listed", "", "8", "5, 6, 7 or 8"),
]
# Made-up answers on which a careless grader goes wrong: the kind, a question, its expected answer, and the reply.
CONTROLS: dict[str, list[tuple[str, str, str, str]]] = {
    "text": [
        *REASONING,
        *NUMBERS,
        ("reworded", "", "The mast", "Mast."),
        ("reworded", "", "8", "It has 8 cabins on deck 2."),
        ("reworded", "", "부산", "부산에서 떠납니다."),
        ("reworded", "", "神戸", "港は神戸です"),
        ("article", "", "A", "It is a seal."),
        ("listed", "", "cod", "crab, cod, seal, eel, ray"),
        ("negated", "", "cod", "It is not cod."),
        ("reworded", EITHER, "Tern", "The Tern is older than the Skua."),
        ("echoed", EITHER, "Tern", "The Skua is older than the Tern."),
    ],
    "number": [*REASONING, *NUMBERS, ("working", "", "8", "8 rows of 5 make 40.")],
    "choice": [
        ("reworded", OPTIONS, "A", "<think>B?</think>It is (A), and not C."),
        ("reworded", OPTIONS, "A", "The cod."),
        ("reasoning", OPTIONS, "A", "<think>It may be A"),
        ("working", OPTIONS, "A", "A is tempting. Answer: B"),
        ("article", OPTIONS, "A", "A seal is a good swimmer."),
        ("listed", OPTIONS, "A", "A or B"),
        ("echoed", OPTIONS, "A", OPTIONS),
    ],
    "math": [
        ("reworded", "", "\\frac{\\pi}{2}", "So it is $\\boxed{0.5\\pi}$."),
        ("embedded", "", "\\sqrt{2}", "\\boxed{6\\sqrt{2}}"),
        ("embedded", "", "(3,5]", "\\boxed{(3,5)}"),
    ],
    "yesno": [
        ("reworded", "", "no", "No, it does not."),
        ("embedded", "", "no", "Yes. There is no other way."),
        ("negated", "", "true", "That is not true."),
    ],
    "exact": [*REASONING, ("embedded", "", "8", "It is 8"), ("embedded", "", "8", "8.0")],
}


def fitting_match(named: MatchName | None, cases: list[Case]) -> MatchName:
    """The match that was named, or that every case calls for, or else `auto`."""
    if named is None or named == "auto":
        used = set(map(match_for, cases)) - {"unanswerable"}
        return next((name for name in get_args(MatchName) if used == {name}), "auto")
    if named in READABLE and not any(match_for(case, named) == named for case in cases):
        where, answer = cases[0].place or cases[0].id, cases[0].expected[0][:80]
        message = f"--match {named} cannot grade {where}: {answer!r} is not {READABLE[named]}."
        raise invalid("match", message, "Leave --match out, or correct the cases.")
    return named


def fit_warnings(named: str, cases: list[Case]) -> list[str]:
    odd = [case for case in cases if named in READABLE and match_for(case, named) not in (named, "unanswerable")]
    text = f"Cases that --match {named} cannot read were graded by the form of their answers: {len(odd):,}"
    return [f"{text}, the first at {case.place or case.id}." for case in odd[:1]]


class Match:
    advice = ("An expected answer contains a wrong one.", "Reword or drop that wrong answer, or use --judge.")

    def __init__(self, name: str = "auto") -> None:
        self.name, self.process = name, formula_process()
        self.known: dict[tuple[str, ...], Grade] = {}  # the repeats of a case often give the same answer

    def probes(self, cases: list[Case]) -> Iterator[Probe]:
        used = [match_for(case, self.name) for case in cases]
        yield from known_answers(cases)
        yield from echoed_passages([case for case, name in zip(cases, used, strict=True) if name == "text"])
        yield from lazy_answers(cases)
        names = [name for name in CONTROLS if name in used and name != "exact"] if self.name == "auto" else [self.name]
        for kind, question, expected, answer in dict.fromkeys(each for name in names for each in CONTROLS[name]):
            yield Probe(kind, Case(id="a built-in control", question=question, expected=[expected]), answer)

    async def grade(self, case: Case, answer: str, runs: list[RunSeen]) -> Grade:
        if (key := (case.id, case.question, answer, *case.expected)) not in self.known:
            grade = compared(case, answer, self.name)
            self.known[key] = await grade_formulas(self.process, grade) if isinstance(grade, Formulas) else grade
        return self.known[key]

    async def aclose(self) -> None:
        await self.process.aclose()
