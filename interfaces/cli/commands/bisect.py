"""`bisect`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from ....storage.names.workload_names import name_or_folder
from ..terminal import Json
from .results import conclude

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
