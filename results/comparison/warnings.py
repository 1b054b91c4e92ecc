"""What makes runs less comparable, and the runs' own warnings, each given once."""

from collections.abc import Iterator, Sequence

from ..benchmark.warnings import EMPTY_ANSWERS, other_load_warnings
from ..likeness import differing
from ..record import Result
from ..stored import warnings_of
from .likeness import likeness


def comparison_warnings(results: Sequence[Result], names: Sequence[str]) -> list[str]:
    warnings = differing([likeness(each).conditions for each in results])
    ids = [each.run.id for each in results]
    twice = dict.fromkeys(run for run in ids if ids.count(run) > 1)
    warnings += [f"Run {run} is named twice, so it is compared with itself." for run in twice]
    if any(each.run.iterations < 2 for each in results):
        warnings.append("A run with one iteration has no known spread, so it gets no interval of its own.")
    return [*warnings, *_of_the_runs(results, names)]


def _of_the_runs(results: Sequence[Result], names: Sequence[str]) -> Iterator[str]:
    """Empty answers are explained beside the count of confirmed ones. Of other load, the worst share is given."""
    shares = [each.evidence("measure")["other_load"] for each in results]
    worst, own = next(other_load_warnings(max(shares)), ""), []
    for result, share in zip(results, shares, strict=True):
        texts = (text for text in warnings_of(result) if not text.startswith(EMPTY_ANSWERS))
        own.append([worst if text in other_load_warnings(share) else text for text in texts])
    for text in dict.fromkeys(text for texts in own for text in texts):
        whose = [name for name, texts in zip(names, own, strict=True) if text in texts]
        yield text if len(whose) == len(results) else f"{', '.join(whose)}: {text}"
