"""Read multiple choice: the options, and answers that name one by its letter, its text or its position."""

import re
from typing import Any

from ...contracts.errors import ClientError
from ..matching.choice import letter_of
from ..records import LETTERS, Case, LeftOut
from .fields import refusal
from .formats import Cell, Pairs
from .values import answers, texts, unpacked


def options_in(values: list[Any], separator: str | None, where: str) -> tuple[list[str], dict[str, str]]:
    """The options, and our letter for each label that the file gives them."""
    value, labels = unpacked(values[0]), []
    if len(values) > 1:
        options = ["".join(texts(each, where)) for each in values]
    elif isinstance(value, Pairs) and value.get("text") is not None:
        options, labels = texts(value.get("text"), where), texts(value.get("label"), where)
    elif isinstance(value, Pairs):
        options, labels = texts([text for _, text in value], where), [label for label, _ in value]
    else:
        options = answers(value, separator or ("|" if isinstance(value, Cell) else None), where, False)
        labels = [str(each.get("label")) for each in value or () if isinstance(each, Pairs)]
    while options and not options[-1]:
        options.pop()
    if len(options) == 1 or len(options) > len(LETTERS):
        raise refusal(
            f"{where} does not hold 2 to {len(LETTERS)} options", "Give a list, or name its --list-separator."
        )
    bare = [re.sub(rf"(?i)^\(?{letter}[).:] +", "", text) for letter, text in zip(LETTERS, options, strict=False)]
    is_labelled = all(text != without for text, without in zip(options, bare, strict=True))
    return bare if is_labelled else options, dict(zip(labels, LETTERS, strict=False))


def lettered(
    cases: list[Case], warnings: list[str], left_out: list[LeftOut], *, typed: bool, optional: bool
) -> list[Case]:
    """One reading holds for every case. `typed` says that the answers were integers in JSON or Parquet."""
    if not (asked := [case for case in cases if case.choices]):
        return cases
    try:
        reading = _reading(asked, warnings, typed, most_misfits=len(asked) // 2)
    except ClientError:
        if not optional:
            raise
        warnings.append("The options were ignored, because the expected answers do not name them.")
        return [case.model_copy(update={"choices": []}) for case in cases]

    def letters(case: Case, given: list[str]) -> list[str]:
        return [_letter(case, each, reading) or _letter(case, each, "text") or each for each in given]

    kept = []
    for case in cases:
        if not case.choices:
            kept.append(case)
        elif _fits(case, reading):
            update = {"expected": letters(case, case.expected), "wrong": letters(case, case.wrong)}
            kept.append(case.model_copy(update=update))
        else:
            left_out.append(LeftOut(place=case.place, why=f"{case.expected[0][:40]!r} is not one of its options"))
    return kept


def _fits(case: Case, reading: str) -> bool:
    return all(_letter(case, each, reading) for each in case.expected)


def _reading(cases: list[Case], warnings: list[str], typed: bool, most_misfits: int) -> str:
    misfits = {
        reading: [case for case in cases if not _fits(case, reading)]
        for reading in ("letter", "text", "from 0", "from 1")
    }
    fewest = min(misfits.values(), key=len)
    fitting = [reading for reading, unfit in misfits.items() if len(unfit) == len(fewest)]
    if len(fewest) > most_misfits:
        case = fewest[0]
        problem = f"the answer {case.expected[0][:40]!r} in {case.place} is not one of its options"
        raise refusal(problem, "Give each answer as a letter, or each as the option's text or position.")
    if fitting[0] == "letter" or len(fitting) == 1:
        return fitting[0]
    if typed and "from 0" in fitting:
        warnings.append("The answers were read as positions from 0, so that 1 is option B.")
        return "from 0"
    ways = " or ".join("the option's text" if each == "text" else f"a position {each}" for each in fitting)
    raise refusal(f"the answer {cases[0].expected[:1]} in {cases[0].place} may be {ways}", "Write answers as letters.")


def _letter(case: Case, answer: str, reading: str) -> str | None:
    options = dict(zip(LETTERS, case.choices, strict=False))
    if reading == "letter":
        return letter if (letter := letter_of(answer)) in options else None
    if reading == "text":
        named = {
            form.casefold(): at for at, text in options.items() for form in (text, f"{at}) {text}", f"{at}. {text}")
        }
        return named.get(answer.casefold())
    return {str(position): letter for position, letter in enumerate(options, int(reading[-1]))}.get(answer)
