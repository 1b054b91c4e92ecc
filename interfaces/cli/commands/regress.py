"""`regress`, `try` and `bisect`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ....contracts.contests import BisectRequest, RegressionRequest, TryRequest
from ....contracts.errors import invalid
from ..progress import run_here
from ..request_options import Given, takes
from ..terminal import Json, console
from .compare import ForEachPlatform
from .results import append_summary, conclude
from .run import interpreter

Python = Annotated[str | None, Parameter(metavar="PATH")]


@takes(RegressionRequest)
def regress(
    *,
    request: Given,
    shared: ForEachPlatform = ForEachPlatform(),
    baseline_python: Python = None,
    candidate_python: Python = None,
    strict: Annotated[bool, Parameter(show_default=False)] = False,
    summary: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    as_json: Json = False,
) -> int:
    """Find out whether a candidate is slower than a baseline. Exits with 1 if it is, or if a query is unconfirmed.

    Parameters
    ----------
    baseline_python
        Take the baseline's engine from this Python, to measure a local build.
    candidate_python
        Likewise for the candidate.
    strict
        Also exit with 1 if the verdict is inconclusive.
    summary
        Append a short Markdown summary, for a pull request, to this file.
    """
    from ....reports.pages import ci_summary as gate
    from ....runtime.plans.regression import plan_regression

    request |= {side: shared.added_to(request[side]) for side in ("baseline", "candidate")}
    pythons = {"baseline": interpreter(baseline_python), "candidate": interpreter(candidate_python)}
    append_summary(summary)
    result = run_here(plan_regression(request), pythons=pythons)
    code, in_doubt = conclude(result, as_json), gate.why_doubt_fails(result, strict=strict)
    if in_doubt:
        console(stderr=True).print(in_doubt, style="bold red")
    append_summary(summary, gate.summary(result, strict=strict))
    return code or int(bool(in_doubt))


@takes(TryRequest)
def try_(
    *,
    rewrite: Annotated[list[str] | None, Parameter(metavar="QUERY=FILE")] = None,
    design: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    request: Given,
    summary: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    as_json: Json = False,
) -> int:
    """Find out whether a rewrite, an index or a setting is faster, and still right. Exits with 0 only if it is.

    Parameters
    ----------
    rewrite
        A new text for one of the workload's queries, in the workload's dialect. May be repeated.
    design
        Indexes or other statements that lay out the tables, in the platform's own SQL.
    summary
        Append a short Markdown summary, for a pull request, to this file.
    """
    from ....reference.outline import Change
    from ....runtime.plans.try_variant import plan_try

    pairs = [each.partition("=") for each in rewrite or ()]
    if not all(query and file for query, _, file in pairs):
        raise invalid("rewrite", "--rewrite takes QUERY=FILE.", "Write it like --rewrite late=faster.sql.")
    rewrites = [(query, Path(file).expanduser()) for query, _, file in pairs]
    planned = plan_try(request, Change(rewrites=rewrites, design=design))

    from ....reports.pages import ci_summary

    append_summary(summary)
    code = conclude(result := run_here(planned), as_json)
    append_summary(summary, ci_summary.summary(result, strict=False))
    return code


@takes(BisectRequest)
def bisect(*, request: Given, as_json: Json = False) -> int:
    """Find the first release at which a query became wrong or slow. It downloads each release that it tries."""
    from ....runtime.plans.bisect import plan_bisect

    return conclude(run_here(plan_bisect(request)), as_json)
