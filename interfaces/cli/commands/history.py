"""`history` and `dashboard`: stored runs over time."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from ....contracts.counting import counted, number
from ....contracts.errors import invalid
from ....contracts.request import split_platform
from ....contracts.workload import Folder
from ....storage.names import plugins
from ....storage.names.workload_names import find_name, name_of, name_or_folder
from ..terminal import Json, console, emit, print_table

if TYPE_CHECKING:
    from ....reports.dashboard.build import Built
    from ....results.history.series import History, Series

LEVELS = "▁▂▃▄▅▆▇█"
LEAST_RANGE = 1.2  # of the trend line, so that noise is not drawn as if it were a change


def history(
    benchmark: str | None = None,
    /,
    *,
    platform: str | None = None,
    scale: float | None = None,
    query: str | None = None,
    limit: Annotated[int, Parameter(validator=validators.Number(gte=1))] = 10,
    export: Path | None = None,
    as_json: Json = False,
) -> None:
    """Show how query times have moved from run to run, and where they stepped.

    Parameters
    ----------
    benchmark
        Only this benchmark, or this workload's folder.
    platform
        Only this platform, with its settings and connection if you give them. A series spans all versions.
    scale
        Only this scale.
    query
        Show the time of this query, such as Q6, in place of the geometric mean.
    limit
        How many series to show, the latest first.
    export
        Write every sample of the chosen series to this Parquet file instead.
    """
    from ....results.history import series as histories

    wanted = {
        "benchmark": benchmark and _name(benchmark),
        **(_platform(platform) if platform else {}),
        "scale_factor": scale,
    }
    if export is None:
        emit(histories.history(limit, query, **wanted), as_json, _print_history)
        return
    if query is not None:
        raise invalid("query", "An export holds every query.", "Leave out --query, and filter on the column `query`.")
    from ....results.history.export import export_samples

    written = {"file": export, "samples": export_samples(export.expanduser(), **wanted)}
    emit(written, as_json, f"Wrote {counted(written['samples'], 'sample')} to {export}.")


def _platform(text: str) -> dict[str, Any]:
    from ....results.history.series import history

    name, parts = split_platform(text)
    if not history(0, None, platform=name).total:  # a series outlives a registered name
        name = plugins.find("platform", name).name
    return {"platform": name, "settings": parts.get("settings"), "connection": parts.get("connection")}


def _name(word: str) -> str:
    given = name_or_folder(word)
    return name_of(Path(given)) if isinstance(given, Folder) else find_name(given)


def _print_history(found: "History") -> None:
    for series in found.series:
        _print_series(series)
    what = (
        "The query's time in each run"
        if any(s.query for s in found.series)
        else "Geometric means of the queries' times"
    )
    notes = [f"{what}. A step may be noise until an interleaved rerun confirms it."]
    if any(series.changes for series in found.series):
        notes.append("A step is against the level before it, and the net change against the first level.")
    if found.total > len(found.series):
        notes.append(f"There are {found.total} series; see --limit.")
    for note in [*(notes if found.series else ["No stored run has timings that match."]), *found.unreadable]:
        console().print(note, style="dim")


def _print_series(series: "Series") -> None:
    out, first, last = console(), series.runs[0], series.runs[-1]
    times = [run.milliseconds for run in series.runs]
    low, high = min(times), max(*times, min(times) * LEAST_RANGE)
    steps = {change.after.run_id for change in series.changes}
    out.print(series.title, style="bold")
    shown = f"{len(times)} of {series.total:,} runs" if series.total > len(times) else counted(len(times), "run")
    out.print(
        f"{series.key['hardware']}; {shown}, {first.timestamp:%Y-%m-%d} to {last.timestamp:%Y-%m-%d}", style="dim"
    )
    trend = "".join(LEVELS[round((time - low) / (high - low) * (len(LEVELS) - 1))] for time in times)
    out.print(f"{trend}  {min(times):,.1f} to {max(times):,.1f} ms; latest {times[-1]:,.1f} on {last.version}")
    if series.changes:
        out.print("".join("^" if run.run_id in steps else " " for run in series.runs).rstrip())
        rows = [
            (
                f"{change.after.timestamp:%Y-%m-%d %H:%M}",
                change.after.run_id,
                f"{number(change.before.milliseconds)} to {number(change.after.milliseconds)}",
                f"{change.ratio - 1:+.0%}",
                f"{change.net_ratio - 1:+.0%}",
                " to ".join(dict.fromkeys((change.before.version, change.after.version))),
                f"{change.rerun.verdict} (run {change.rerun.run_id})" if change.rerun else "none",
            )
            for change in series.changes
        ]
        print_table(("date (UTC)", "first run", "ms", "step", "net", "version", "rerun"), rows, (2, 3, 4))
    for warning in series.warnings:
        out.print(warning, style="yellow")
    out.print()


def dashboard(*, out: Path, as_json: Json = False) -> None:
    """Write a site of all stored runs and their trends, which opens from disk. Run it again to bring it up to date.

    Parameters
    ----------
    out
        The folder to write it in. Other files there are left alone.
    """
    from ....reports.dashboard.build import build
    from ....runtime.jobs.journal import store_killed_runs

    store_killed_runs()
    emit(build(out.expanduser()), as_json, _print_built)


def _print_built(built: "Built") -> None:
    whole = f"{counted(built.runs, 'run')} and {counted(built.series, 'series', 'series')}"
    print(f"The dashboard shows {whole}; {counted(built.written, 'page was', 'pages were')} written. Open:")
    print(built.index.as_uri())
    for problem in built.refused:
        console().print(f"Left out: {problem}", style="yellow")
