"""Show how far long work is, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING, Any

from ...contracts.progress import Progress, Report
from .terminal import console

if TYPE_CHECKING:
    from ...runtime.jobs.plan import JobPlan

IN_DETAIL = ("start", "waiting", "measure", "interleave", "confirm", "settle", "pull")  # a line for each step
LINE_SECONDS = 30  # between the lines that give a long stage's time left


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """A bar for each stage in a terminal, and elsewhere a line."""
    errors = console(stderr=True)
    if not errors.is_terminal:
        yield _line_printer(errors.print)
        return
    from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bars

    name, detail = TextColumn("{task.description:<14}"), TextColumn("{task.fields[detail]}", markup=False)
    # Drawn only when progress is reported: a refresh thread would compete with the engine while the clock runs.
    with Bars(
        name, BarColumn(24), TimeElapsedColumn(), detail, console=errors, auto_refresh=False, transient=True
    ) as bars:

        def show(progress: Progress) -> None:
            stage = progress.stage.replace("_", " ")
            if not bars.tasks or bars.tasks[-1].description != stage:
                for earlier in bars.tasks[-1:]:
                    bars.update(earlier.id, total=1, completed=1, detail="")
                bars.add_task(stage, total=None, detail="")
            total = None if progress.fraction is None else 1.0001
            detail = ", ".join(filter(None, (progress.detail, progress.time_left)))
            bars.update(bars.tasks[-1].id, total=total, completed=progress.fraction, detail=detail, refresh=True)

        yield show


def run_here(plan: "JobPlan", **options: Any) -> Any:
    """Run a flow in this process, and return its stored result. The options are those of a `Launch`."""
    from ...deployments.local import run_flow
    from ...results.stored import Stored
    from ...tasks.launch import Launch

    with progress_display() as show:
        return run_flow(plan, Launch(on_progress=show, **options), Stored)


@contextmanager
def reporting(stage: str) -> Iterator[Report]:
    """For work of one stage."""
    with progress_display() as show:
        yield lambda detail, fraction: show(Progress(stage=stage, detail=detail, fraction=fraction))


def _line_printer(write: Callable[[str], None]) -> Callable[[Progress], None]:
    printed, told = set(), float("-inf")

    def show(progress: Progress) -> None:
        nonlocal told
        line = progress.stage.replace("_", " ")
        if progress.stage in IN_DETAIL or progress.detail.startswith(("waiting", "installing")):
            line = f"{line} {progress.detail}".strip()
        if progress.time_left and monotonic() - told > LINE_SECONDS:
            told = monotonic()
            write(str(progress))
        elif line not in printed:
            write(line)
        printed.add(line)

    return show
