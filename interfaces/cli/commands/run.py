"""`run`, `plan` and `resume`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from ....contracts.contests import platform_spec
from ....contracts.errors import invalid
from ....contracts.request import RunRequest
from ..request_options import Given, takes
from ..terminal import Json, emit, gigabytes, print_error, print_fields
from .results import conclude

if TYPE_CHECKING:
    from ....tasks.launch import Launch

Python = Annotated[
    str | None,
    Parameter(metavar="PATH", help="Take the engine from this Python, to try a local build. It needs pyarrow."),
]


def interpreter(python: str | None) -> str | None:
    if python is None:
        return None
    if not (found := shutil.which(Path(python).expanduser())):
        raise invalid("python", f"{python} is not a program.", "Give the path of a Python, like .venv/bin/python.")
    return str(Path(found).absolute())  # not resolved: an environment's Python is a link out of it


@contextmanager
def launching(**options: Any) -> "Iterator[Launch]":
    """For a run that shows its progress on the terminal."""
    from ....tasks.launch import Launch
    from ..progress import progress_display

    with progress_display() as show:
        yield Launch(on_progress=show, **options)


@takes(RunRequest)
def run(*, request: Given, python: Python = None, as_json: Json = False) -> int:
    """Run a benchmark through every gate, and store the result."""
    from ....runtime.plans.benchmark import make_plan

    planned = make_plan(request)

    from ....deployments.local import run_flow
    from ....results.record import Result

    with launching(python=interpreter(python)) as launch:
        result = run_flow(planned, launch, Result)
    return conclude(result, as_json)


@takes(RunRequest)
def plan(*, request: Given, python: Python = None, as_json: Json = False) -> None:
    """Show a run's stages, the status it would earn, and its disk and memory. Runs nothing."""
    from ...operations import catalog

    def for_people(planned: catalog.RunPlan) -> None:
        work = "{benchmark} at scale {scale_factor:g}" if planned.scaled else "{benchmark}"
        why = f": {'; '.join(planned.trial_reasons)}" if planned.status == "trial" else ""
        platform = platform_spec(RunRequest.model_construct(**planned.request))
        print_fields(
            [
                ("run", f"{work.format(**planned.request)} on {platform}"),
                ("status", planned.status + (why or (", if every gate passes" if planned.runnable else ""))),
                ("stages", " > ".join(stage.replace("_", " ") for stage in planned.stages)),
                ("queries", str(len(planned.queries))),
                *(("left out", f"{query}: {why}") for query, why in planned.left_out.items()),
                ("streams", str(planned.streams or "no throughput test")),
                *([("audit", f"by {planned.second_engine}")] if planned.second_engine else []),
                ("disk", f"about {gigabytes(planned.disk_bytes)}"),
                ("memory", f"about {gigabytes(planned.memory_bytes)}"),
            ]
        )
        if planned.obstacle:
            print_error(planned.obstacle.model_dump(), stderr=False)

    emit(catalog.plan(request, interpreter(python)), as_json, for_people)


def resume(run: str = "latest", /, *, as_json: Json = False) -> int:
    """Finish a run that was killed or cancelled, filled the disk, or lost its auditor.

    Parameters
    ----------
    run
        A run's id, a unique prefix of it, or `latest`.
    """
    from ....deployments.local import resume_run

    with launching() as launch:
        result = resume_run(run, launch)
    return conclude(result, as_json)
