"""What decides whether two runs can be compared. `compare` and the dashboard both go by it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from .. import kinds, method
from ..stored import Stored, not_comparable


@dataclass(frozen=True)
class Figure:
    name: str
    text: str
    time: float | None = None  # given only if `compare` reports the ratio of two such figures
    score: float | None = None  # of an agent's case: higher is better
    best: float | None = None  # the score if all its undecided answers are right
    key: str = ""  # by which it is paired with another run's, if not by its name


@dataclass(frozen=True)
class Likeness:
    work: dict[str, Any]  # runs can be compared only if they agree in all of it
    conditions: dict[str, Any]  # each warning, and the value in which runs must agree to go without it
    warnings: list[str]  # about this run alone
    figures: list[Figure]  # of the whole run
    made_of: str  # `queries` or `cases`. The dashboard also shows runs that share only some of them
    parts: list[Figure]  # one for each of those
    better_and_worse: tuple[str, str] = ("improved", "worsened")  # what a change in a part's score is called
    changes: dict[str, str] = field(default_factory=dict)  # or else the word for each pair of texts, as `right wrong`


def likeness_of(result: Stored) -> Likeness:
    """Refuses a run that can be compared with none."""
    require_figures([result])
    if not (likeness := getattr(kinds.load(result.kind, "compare"), "likeness", None)):
        raise not_comparable({"kind": [result.kind]}, f"A {result.kind} run has no figures to set beside another's.")
    return likeness(result)


def require_figures(results: Sequence[Stored]) -> None:
    for result in results:
        if result.error:
            message = f"Run {result.run.id} was rejected with {result.error.code}, so it has no figures to compare."
            raise not_comparable({"status": [each.status for each in results]}, message)
        if not result.signature:
            message = f"Run {result.run.id} has no signature, so nothing shows that its figures are unedited."
            raise not_comparable({"signed": [bool(each.signature) for each in results]}, message)


def version_conditions(kind: str, version: int) -> dict[str, Any]:
    """For each method version that changed this kind's figures, whether a run has that change."""
    changes = {each: method.version_warnings(kind, [each - 1, each]) for each in method.VERSIONS}
    return {warning: version >= each for each, warnings in changes.items() for warning in warnings}


def differing(aspects: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """The names under which some runs' `work` or `conditions` differ, with each run's value."""
    values = {name: [each[name] for each in aspects] for name in aspects[0]}
    return {name: own for name, own in values.items() if any(each != own[0] for each in own)}
