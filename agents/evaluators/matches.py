"""The evaluators that compare strings: text, number, choice and exact."""

from collections.abc import Iterator, Sequence

from ...contracts.errors import invalid
from ..matching.choice import choice_match, letter_of, options_of
from ..matching.guessing import Candidates
from ..matching.number import final_numbers, number_match
from ..matching.text import exact_match, text_match
from ..records import Case, Grade, RunSeen
from ..request import MatchName
from .base import Probe
from .controls import echoed_passages, known_answers, overlaps

OPTIONS = "Which is a fish? A) cod B) crab C) seal"
REASONING = [
    ("reworded", "", "8", "<think>Is it 5? No.</think>8"),
    ("reasoning", "", "8", "<think>Is it 8?</think>5"),
    ("reasoning", "", "8", "<think>It may be 8"),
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
    "exact": [*REASONING, ("embedded", "", "8", "It is 8"), ("embedded", "", "8", "8.0")],
}


def default_match(cases: list[Case]) -> MatchName:
    if all(case.worked_number for case in cases):
        return "number"
    return "choice" if all(map(options_of, cases)) else "text"


def check_fit(name: str, cases: list[Case]) -> None:
    """Refuse a match that cannot read the expected answers."""
    readable = {"number": lambda answer: len(final_numbers(answer)) == 1, "choice": letter_of}.get(name, bool)
    for case in cases:
        if (unfit := next((each for each in case.expected if not readable(each)), None)) is not None:
            what = "a number" if name == "number" else "the letter of an option"
            message = f"--match {name} cannot grade {case.place or case.id}: {unfit[:80]!r} is not {what}."
            raise invalid("match", message, "Use --match text, or correct the case.")


class Match:
    advice = ("An expected answer contains a wrong one.", "Reword or drop that wrong answer, or use --judge.")

    def __init__(self, name: str = "text", cases: Sequence[Case] = ()) -> None:
        self.name, self.candidates = name, Candidates([case for case in cases if name == "text"])

    def probes(self, cases: list[Case]) -> Iterator[Probe]:
        yield from known_answers(cases, _same_number if self.name == "number" else overlaps)
        if self.name == "text":
            yield from echoed_passages(cases)
        for kind, question, expected, answer in CONTROLS[self.name]:
            yield Probe(kind, Case(id="a built-in control", question=question, expected=[expected]), answer)

    def compare(self, case: Case, answer: str) -> Grade:
        if self.name != "exact" and len(case.question.split()) > 2 and answer not in case.expected:
            answer = answer.replace(case.question, "\n")  # a repeated question may hold the answer, and gives none
        if self.name == "text":
            return text_match(case, answer, self.candidates)
        return {"number": number_match, "choice": choice_match, "exact": exact_match}[self.name](case, answer)

    async def grade(self, case: Case, answer: str, runs: list[RunSeen]) -> Grade:
        return self.compare(case, answer)


def _same_number(case: Case, other: str) -> bool:
    return overlaps(case, other) or any(final_numbers(own) == final_numbers(other) for own in case.expected)
