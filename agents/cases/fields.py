"""The names that question sets give to their fields, and which of a file's columns is which field."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

from ...contracts.errors import ClientError, invalid

OWN_NAMES = {
    "id": "id caseid",
    "question": "question questions",
    "expected": "expected expectedanswer expectedanswers",
    "wrong": "wrong wronganswer wronganswers knownwrong knownwronganswer knownwronganswers",
    "must_call": "mustcall tools requiredtools",
    "must_not_call": "mustnotcall forbiddentools",
}
# For each field, groups of names, the best first. The first group that a file has gives the field, and no other does.
USUAL_NAMES = {
    "history": ["history chathistory", "messages", "turns", "conversation"],
    "question": [
        "input",
        "userinput",
        "prompt",
        "problem",
        "questionstem",
        "questiontext",
        "instruction",
        "query",
    ],
    "expected": [
        "expectedoutput groundtruth groundtruths referenceanswer goldanswer goldanswers goldenanswers",
        "bestanswer correctanswer correctanswers",
        "answerkey",
        "finalanswer",
        "answer answers validatedanswers answersspans",
        *("target targets", "ideal", "reference", "goldsql", "query", "sql", "solution", "label"),
    ],
    "wrong": ["incorrectanswer incorrectanswers bestincorrectanswer"],
    "passage": ["passage passages", "context contexts", "paragraph", "article", "story"],
    "choices": [
        "choices choice options option endings",
        *(" ".join(stem + letter for letter in "abcdefghij") for stem in ("option", "choice", "answer", "")),
    ],
    "rubric": ["rubric", "criteria"],
    "unanswerable": ["unanswerable", "isimpossible"],
    "database": ["dbid"],
}
FIELDS = {
    field: [frozenset(group.split()) for group in (OWN_NAMES.get(field, ""), *USUAL_NAMES.get(field, ())) if group]
    for field in OWN_NAMES | USUAL_NAMES
}
OWN_FIELDS = {name: field for field, names in OWN_NAMES.items() for name in names.split()}
Columns = dict[str, list[int]]  # by field, the positions of its columns


def refusal(problem: str, action: str) -> ClientError:
    return invalid("cases", problem, action)


@lru_cache(10_000)
def plain(name: str) -> str:
    return re.sub(r"[\W_]|\d+\s*$", "", name.lower())


@lru_cache(1000)
def columns_of(names: tuple[str, ...], mapped: tuple[tuple[str, str], ...]) -> Columns:
    columns: Columns = {}
    for field, column in mapped:
        found = [at for at, name in enumerate(names) if column and name.strip().casefold() == column.casefold()]
        columns.setdefault(field, []).extend(found)
    for field, groups in FIELDS.items():
        taken = {at for each in columns.values() for at in each}
        for group in groups if field not in columns else ():
            found = [at for at, name in enumerate(names) if at not in taken and plain(name) in group]
            if len(found) > (field == "choices" and group is not groups[0]):
                columns[field] = found
                break
    if columns.get("database") and "passage" not in columns:  # BIRD's hint. Elsewhere, evidence gives the answer away
        columns["passage"] = [at for at, name in enumerate(names) if plain(name) == "evidence"]
    return {field: found for field, found in columns.items() if found}


def lacking(columns: Iterable[str]) -> list[str]:
    needs = {"question": {"question", "history"}, "expected": {"expected", "rubric"}}
    return [field for field, enough in needs.items() if enough.isdisjoint(columns)]


def is_own_layout(names: tuple[str, ...]) -> bool:
    return {"question", "expected", "wrong"} <= {OWN_FIELDS.get(plain(name)) for name in names}


def lacks(place: str, fields: list[str], names: tuple[str, ...]) -> ClientError:
    found = ", ".join(name.strip()[:40] for name in names[:30] if name.strip()) or "none"
    options = " ".join(f"--field {field}=COLUMN" if field in FIELDS else f"--{field} COLUMN" for field in fields)
    return refusal(f"{place} {' or '.join(fields)}. The fields found are: {found}", f"Say which is meant: {options}")


@lru_cache(1000)
def misspelt(name: str) -> str | None:
    """The field of ours that the name is close to."""
    near = get_close_matches(plain(name)[:40], OWN_FIELDS, n=1, cutoff=0.8)
    return OWN_FIELDS[near[0]] if near and plain(name) not in OWN_FIELDS else None
