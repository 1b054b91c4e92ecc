"""`dashboard`."""

from pathlib import Path
from typing import TYPE_CHECKING

from ....contracts.counting import counted
from ..terminal import Json, console, emit

if TYPE_CHECKING:
    from ....reports.dashboard.build import Built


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
