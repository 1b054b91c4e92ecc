"""`compare`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from ....contracts.contests import ComparisonRequest, platforms_in
from ....contracts.errors import invalid
from ....contracts.request import option_name
from ....storage.names.registered_platforms import PLATFORMS
from ..progress import run_here
from ..request_options import Given, settings, takes
from ..terminal import Json, emit
from .results import Format, append_summary, conclude, write_report

if TYPE_CHECKING:
    from ....results.stored import Stored

Platforms = Annotated[list[str] | None, Parameter(consume_multiple=True, metavar="A B")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class ForEachPlatform:
    """A request has these in each platform's name."""

    set: Annotated[list[str] | None, Parameter(metavar="KEY=VALUE")] = None
    """An engine setting for every platform that does not give its own; may be repeated."""
    data: Annotated[str | None, Parameter(metavar="NAME")] = None
    """The S3 connection that holds the data, for every platform that does not give its own."""

    def added_to(self, platform: str) -> str:
        name, _, own = platform.partition(":")
        shared = [f"{key}={value}" for key, value in settings(self.set).items()]
        shared += [f"data={self.data}"] if self.data else []
        return f"{name}:{','.join([*shared, own]).rstrip(',')}" if shared and "://" not in platform else platform


@takes(ComparisonRequest, positional=())
def compare(
    *runs: str,
    format: Format | None = None,
    out: Path | None = None,
    fail_if_slower: Annotated[str | None, Parameter(metavar="PERCENT")] = None,
    summary: Annotated[Path | None, Parameter(metavar="FILE")] = None,
    platforms: Platforms = None,
    request: Given,
    shared: ForEachPlatform = ForEachPlatform(),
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
        are for these runs.
    """
    given = [*request, *(name for name, value in vars(shared).items() if value)]
    if runs and platforms:
        given.append("platforms")
    if given and (runs or not platforms):
        message = f"{option_name(given[0])} is for making new runs, not for stored ones."
        raise invalid("runs", message, "Use either `compare RUN RUN` or `compare --platforms A B --benchmark NAME`.")
    if (fail_if_slower is not None and platforms) or (summary and fail_if_slower is None):
        message = "--fail-if-slower is for stored runs." if platforms else "--summary needs --fail-if-slower."
        raise invalid("fail_if_slower", message, "Use `compare BASE RUN --fail-if-slower 10`, or `regress --strict`.")
    if platforms:
        if format or out:
            raise invalid("format", "A report is made from stored runs.", "Run first, then `benchgate report latest`.")
        from ....runtime.plans.comparison import plan_comparison

        request["platforms"] = [shared.added_to(name) for name in platforms_in(platforms, PLATFORMS.all_names())]
        return conclude(run_here(plan_comparison(request)), as_json)
    from ....reports.pages import page_of
    from ....results.comparison.gate import gated
    from ...operations import stored_runs
    from ..page_view import print_report

    append_summary(summary)
    results = [stored_runs.result_or_file(run) for run in runs]
    comparison, code = stored_runs.compared(results), 0
    if fail_if_slower is not None:
        _check_latest_is_ours(runs, results)
        comparison = gated(comparison, results, fail_if_slower)
        code = int(not comparison.gate.passed)
        append_summary(summary, page_of(comparison))
    if format or out:
        write_report(comparison, results, format, out, as_json)
    else:
        emit(comparison, as_json, print_report)
    return code


def _check_latest_is_ours(runs: Sequence[str], results: "Sequence[Stored]") -> None:
    from ....results.signing import own_key

    for run, result in zip(runs, results, strict=True):
        if run.strip().lower() == "latest" and result.public_key and result.public_key != own_key():
            message = f"The latest run, {result.run.id}, was imported, so it says nothing about the build here."
            raise invalid("runs", message, "Name the run by its id, from: benchgate list runs")
