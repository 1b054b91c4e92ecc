"""Verify a profile. Its figures are the engine's own, so only what it was taken on can be checked."""

from collections.abc import Iterator

from ..verdicts import Verdict, check, differences
from .record import ProfileResult

GATES = ("verify_data", "verify_load", "profile")


def checks(result: ProfileResult) -> list[Verdict]:
    return [check("evidence", _problems(result), "It was taken on verified data, and claims no benchmark figure.")]


def _problems(result: ProfileResult) -> Iterator[str]:
    yield from differences("status", result.status, "trial")
    passed = [name for name, stage in result.phases.items() if stage.status == "passed"]
    yield from (f"it has not passed {gate}" for gate in GATES if gate not in passed)
