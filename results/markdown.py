"""A result as Markdown."""

import re
from collections.abc import Iterable, Sequence

from .record import Failure, Result


def escaped(text: object) -> str:
    """Text from a user or an engine stays text."""
    return re.sub(r"([\\`*\[\]<>|&~]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(text).split()))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([escaped(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def verdicts(result: Result) -> str:
    rows = [(verdict.name.capitalize(), "yes" if verdict.passed else "no", verdict.text) for verdict in result.verdicts]
    sections = [
        f"## {result.status.capitalize()}: {escaped(result.title)}",
        table(("Verdict", "Holds", "Evidence"), rows),
        *(f"**Warning.** {escaped(warning)}" for warning in result.warnings),
        f"Run `{result.run.id}`.",
    ]
    return "\n\n".join(sections)


def metrics(result: Result) -> str:
    if (scored := result.summary.tpc_metrics) is None:
        return ""
    rows = [(s.name, f"{figure:,.1f}", f"{s.mean:,.1f}", f"{s.stdev:,.1f}") for figure, s in scored.figures()]
    deviations = "\n".join(f"- {escaped(deviation)}" for deviation in result.deviations)
    figures = table(("Metric", "Reported", "Mean", "Deviation"), rows)
    return f"{figures}\n\n{escaped(scored.label)}\n\nDeviations from the specification:\n\n{deviations}"


def failure(error: Failure) -> str:
    return (
        f"## {error.code} ({error.category})\n\n{escaped(error.message)}\n\n"
        f"**Likely cause.** {escaped(error.likely_cause)}\n\n**Action.** {escaped(error.action)}"
    )
