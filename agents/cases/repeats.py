"""Find the cases that a file has more than once."""

from ..records import Case
from ..words import folded, words


def comparable_answer(answer: str) -> str:
    """Punctuation counts only in an answer that has nothing else."""
    return " ".join(words(answer)) or folded(answer)


def comparable_task(case: Case) -> str:
    return "\n".join(folded(each).rstrip("?.! ") for each in (case.database, *case.task))


def merged(cases: list[Case], warnings: list[str]) -> list[Case]:
    """One question about one passage or database keeps every answer given for it. The gate finds other repeats."""
    kept: dict[object, Case] = {}
    repeats = []
    for case in cases:
        own = [] if case.passage or case.database else case.expected
        rules = (case.wrong, case.must_call, case.must_not_call, [case.rubric], own)
        key = comparable_task(case), case.unanswerable, *(frozenset(map(comparable_answer, rule)) for rule in rules)
        if case.choices:
            key = *key, frozenset(case.expected)
        if first := kept.get(key):
            repeats.append(f"{case.place} repeats {first.place}")
            expected = list(dict.fromkeys(first.expected + case.expected))
            case = first.model_copy(update={"expected": expected, "spans": first.spans + case.spans})
        kept[key] = case
    if repeats:
        more = f"; and {len(repeats) - 3:,} more" if len(repeats) > 3 else ""
        warnings.append(f"Identical cases were merged: {'; '.join(repeats[:3])}{more}.")
    return list(kept.values())
