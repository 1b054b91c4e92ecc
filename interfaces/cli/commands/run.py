"""`run`, `plan` and `resume`."""

import shutil
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ....contracts.contests import platform_spec
from ....contracts.counting import size
from ....contracts.errors import invalid
from ....contracts.request import RunRequest
from ..progress import run_here
from ..request_options import Given, takes
from ..terminal import Json, emit, print_error, print_fields
from .results import conclude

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


@takes(RunRequest)
def run(*, request: Given, python: Python = None, as_json: Json = False) -> int:
    """Run a benchmark through every gate, and store the result."""
    from ....runtime.plans.benchmark import make_plan

    return conclude(run_here(make_plan(request), python=interpreter(python)), as_json)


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
                ("disk", f"about {size(planned.disk_bytes)}"),
                ("memory", f"about {size(planned.memory_bytes)}"),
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
    from ....runtime.plans.resume import plan_resume

    return conclude(run_here(plan_resume({"run_id": run}, local=True)), as_json)
