"""`regress` and `bisect`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ....storage.names.workload_names import name_or_folder
from ..summary_file import append_summary
from ..terminal import Json, console
from .compare import WorkOptions
from .results import conclude
from .run import interpreter

Python = Annotated[str | None, Parameter(metavar="PATH")]
Platform = Annotated[str, Parameter(metavar="PLATFORM")]


def regress(
    benchmark: str = "tpch",
    /,
    *,
    baseline: Platform,
    candidate: Platform,
    baseline_python: Python = None,
    candidate_python: Python = None,
    options: WorkOptions = WorkOptions(),
    rounds: Annotated[str | None, Parameter(metavar="N")] = None,
    tolerance: Annotated[str | None, Parameter(metavar="SHARE")] = None,
    budget: Annotated[str | None, Parameter(metavar="S")] = None,
    strict: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    summary: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    as_json: Json = False,
) -> int:
    """Find out whether a candidate is slower than a baseline. Exits with 1 if it is, or if a query is unconfirmed.

    Parameters
    ----------
    benchmark
        A name that `list benchmarks` shows, or a folder of your own data and SQL.
    baseline
        NAME[@VERSION][:KEY=VALUE,...], such as duckdb@1.5.6 or duckdb:threads=1. The key connection names a server.
    candidate
        In the same form. Give the baseline again to measure this machine's noise.
    baseline_python
        Take the baseline's engine from this Python, to measure a local build.
    candidate_python
        Likewise for the candidate.
    rounds
        How many passes each side runs, taking turns, before any verdict; at least 3. Default: 5.
    tolerance
        The slowdown that "no change" must rule out. Default: 0.1.
    budget
        Seconds for further rounds, which are added until the verdict is settled. Default: 180, or the time of 15
        rounds if that is longer.
    strict
        Also exit with 1 if the verdict is inconclusive.
    summary
        Append a short Markdown summary, for a pull request, to this file.
    """
    from ....deployments.local import run_regression
    from ....reports import ci_summary as gate
    from ....tasks.launch import Launch
    from ..progress import progress_display

    sides = {"baseline": options.with_settings(baseline), "candidate": options.with_settings(candidate)}
    method = {"rounds": rounds, "tolerance": tolerance, "budget": budget}
    request = options.request(benchmark=name_or_folder(benchmark), **sides, **method)
    pythons = {"baseline": interpreter(baseline_python), "candidate": interpreter(candidate_python)}
    append_summary(summary)
    with progress_display() as show:
        result = run_regression(request, Launch(pythons=pythons, on_progress=show))
    code, in_doubt = conclude(result, as_json), gate.why_doubt_fails(result, strict=strict)
    if in_doubt:
        console(stderr=True).print(in_doubt, style="bold red")
    append_summary(summary, gate.summary(result, strict=strict))
    return code or int(bool(in_doubt))


Release = Annotated[str, Parameter(metavar="VERSION")]


def bisect(
    benchmark: str = "tpch",
    /,
    *,
    platform: Annotated[str, Parameter(metavar="PLATFORM")],
    good: Release,
    bad: Release,
    find: Literal["wrong", "slow"] | None = None,
    scale: Annotated[str | None, Parameter(metavar="S")] = None,
    queries: Annotated[str | None, Parameter(metavar="A,B")] = None,
    skip: Annotated[str | None, Parameter(metavar="A,B")] = None,
    seed: Annotated[str | None, Parameter(metavar="N")] = None,
    timeout: Annotated[str | None, Parameter(metavar="S")] = None,
    budget: Annotated[str | None, Parameter(metavar="S")] = None,
    label: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    as_json: Json = False,
) -> int:
    """Find the first release at which a query became wrong or slow. It downloads each release that it tries.

    Parameters
    ----------
    benchmark
        A name that `list benchmarks` shows, or a folder of your own data and SQL.
    platform
        NAME[:KEY=VALUE,...], of an embedded engine.
    good
        A release without the fault, such as 1.4.0. It may be the later of the two, to find the release that mended it.
    bad
        A release with the fault.
    find
        Default: wrong if the bad release fails a query that the good one gets right, and otherwise slow.
    scale
        About 1 GB of data per unit. Default: 0.01 for wrong, and 1 for slow.
    queries
        Such as 1-5,9. Default: all.
    skip
        Queries to leave out.
    seed
        Decides the query parameters.
    timeout
        Seconds allowed per query.
    budget
        Seconds for each regression check's further rounds, as for `regress`.
    label
        Your note on the bisection and its runs.
    """
    from ....deployments.local import run_bisect
    from ....tasks.launch import Launch
    from ..progress import progress_display

    work = {"benchmark": name_or_folder(benchmark), "scale_factor": scale, "queries": queries, "skip": skip}
    limits = {"seed": seed, "timeout": timeout, "budget": budget, "label": label}
    request = {"platform": platform, "good": good, "bad": bad, "find": find, **work, **limits}
    with progress_display() as show:
        result = run_bisect(request, Launch(on_progress=show))
    return conclude(result, as_json)
