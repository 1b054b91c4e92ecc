"""`compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from ....contracts.errors import invalid
from ....storage.names.workload_names import name_or_folder
from ..summary_file import append_summary
from ..terminal import Json, emit
from .results import Format, conclude, write_report
from .run import settings

if TYPE_CHECKING:
    from ....results.stored import Stored

Number = Annotated[str | None, Parameter(metavar="N")]
Listed = Annotated[str | None, Parameter(metavar="A,B")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class WorkOptions:
    scale: Annotated[str | None, Parameter(metavar="S")] = None
    """About 1 GB of data per unit. Default: 1."""
    queries: Listed = None
    """Such as 1,6 or 1-5. Default: all."""
    skip: Listed = None
    """Queries to leave out, written likewise."""
    seed: Number = None
    """Decides the query parameters. Default: from the clock."""
    auditor: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The platform that checks the answers, such as spark or trino:connection=NAME. Default: a built-in engine."""
    timeout: Annotated[str | None, Parameter(metavar="S")] = None
    """Seconds allowed per query. Default: 600 (TPC-DS 1800), more above scale 10."""
    label: Annotated[str | None, Parameter(metavar="TEXT")] = None
    """Your note on the run, such as a branch. `list runs --label` finds it."""

    set: Annotated[list[str] | None, Parameter(negative=(), metavar="KEY=VALUE")] = None
    """An engine setting for every platform that does not give its own; may be repeated."""
    data: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The S3 connection that holds the data, for every platform that does not give its own."""
    dask: Annotated[str | None, Parameter(metavar="NAME")] = None
    """Generate and verify the data on a Dask cluster, by the name given to `connection add`."""

    def with_settings(self, platform: str) -> str:
        name, _, own = platform.partition(":")
        shared = [f"{key}={value}" for key, value in settings(self.set).items()]
        shared += [f"data={self.data}"] if self.data else []
        return f"{name}:{','.join([*shared, own]).rstrip(',')}" if shared and "://" not in platform else platform

    def request(self, **more: object) -> dict[str, Any]:
        given = {"scale_factor" if name == "scale" else name: value for name, value in vars(self).items()}
        del given["set"], given["data"]  # they are in each platform's name
        return {name: value for name, value in (given | more).items() if value is not None}


def compare(
    *runs: str,
    format: Format | None = None,
    out: Path | None = None,
    fail_if_slower: Annotated[str | None, Parameter(metavar="PERCENT")] = None,
    summary: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    platforms: Annotated[list[str] | None, Parameter(consume_multiple=True, negative=(), metavar="A B")] = None,
    benchmark: str | None = None,
    options: WorkOptions = WorkOptions(),
    phases: Listed = None,
    iterations: Number = None,
    warmup: Number = None,
    streams: Number = None,
    cold: Annotated[bool, Parameter(negative=(), show_default=False)] = False,
    concurrency: Listed = None,
    price_per_hour: Annotated[str | None, Parameter(metavar="X")] = None,
    budget: Annotated[str | None, Parameter(metavar="S")] = None,
    as_json: Json = False,
) -> int:
    """Set stored runs side by side, or with --platforms make the runs first.

    Parameters
    ----------
    runs
        2 to 8, each a run's id, a unique prefix, `latest`, or a result file. Ratios are to the first.
    format
        Write a report, as `report` does.
    out
        The report's file.
    fail_if_slower
        For two stored runs: exit with 1 if the second is shown to be more than this much slower, in the suite or in a
        query. It is a coarse gate; `regress --strict` is the fine one.
    summary
        With --fail-if-slower: append a short Markdown summary, for a pull request, to this file.
    platforms
        Run these in turn, with the same parameters. Each is NAME[@VERSION][:KEY=VALUE,...]. The options that follow
        are for these runs, and mean what they mean for `run`.
    benchmark
        A name, or a folder of your own data and SQL. Default: tpch.
    budget
        Seconds for rounds in which platforms that come out close take turns; 0 for none. Default: 180.
    """
    from ....contracts.contests import platforms_in

    passes = {"phases": phases, "iterations": iterations, "warmup": warmup, "streams": streams, "budget": budget}
    passes |= {"cold": cold or None, "concurrency": concurrency, "price_per_hour": price_per_hour}
    named = platforms and [options.with_settings(name) for text in platforms for name in platforms_in(text)]
    request = options.request(platforms=named, benchmark=benchmark and name_or_folder(benchmark), **passes)
    if (request or options.set or options.data) and (runs or not platforms):
        option = next(iter(request), "set" if options.set else "data").removesuffix("_factor").replace("_", "-")
        message = f"--{option} is for making new runs, not for stored ones."
        raise invalid("runs", message, "Use either `compare RUN RUN` or `compare --platforms A B --benchmark NAME`.")
    if (fail_if_slower is not None and platforms) or (summary and fail_if_slower is None):
        message = "--fail-if-slower is for stored runs." if platforms else "--summary needs --fail-if-slower."
        raise invalid("fail_if_slower", message, "Use `compare BASE RUN --fail-if-slower 10`, or `regress --strict`.")
    if platforms:
        if format or out:
            raise invalid("format", "A report is made from stored runs.", "Run first, then `benchgate report latest`.")
        return _compare_platforms(request, as_json)
    from ....reports.pages import page_of
    from ....results.comparison.gate import gated
    from ...operations import stored_runs
    from ..page_view import print_page

    append_summary(summary)
    results = [stored_runs.result_or_file(run) for run in runs]
    comparison, code = stored_runs.compared(results), 0
    if fail_if_slower is not None:
        _check_latest_is_ours(runs, results)
        comparison = gated(comparison, results, fail_if_slower)
        code = int(not comparison.gate.passed)
        append_summary(summary, page_of(comparison))
    if format or out:
        write_report(comparison, "-".join(result.run.id for result in results), format, out, as_json)
    else:
        emit(comparison, as_json, lambda _: print_page(page_of(comparison)))
    return code


def _check_latest_is_ours(runs: Sequence[str], results: "Sequence[Stored]") -> None:
    from ....results.signing import own_key

    for run, result in zip(runs, results, strict=True):
        if run.strip().lower() == "latest" and result.signature and result.signature.public_key != own_key():
            message = f"The latest run, {result.run.id}, was imported, so it says nothing about the build here."
            raise invalid("runs", message, "Name the run by its id, from: benchgate list runs")


def _compare_platforms(request: dict[str, Any], as_json: bool) -> int:
    from ....deployments.local import run_comparison
    from ....tasks.launch import Launch
    from ..progress import progress_display

    with progress_display() as show:
        result = run_comparison(request, Launch(on_progress=show))
    return conclude(result, as_json)
