"""Run a flow in a process that outlives whoever asked for it."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any, TypeVar

from ..contracts.errors import BenchgateError, ExecutionError, ServerError
from ..contracts.progress import Progress
from ..machine.processes import start_detached
from ..results import store
from ..results.stored import Stored
from ..runtime.jobs.evidence_log import EvidenceLog
from ..runtime.jobs.journal import Journal, check_home, journals, log_file, store_killed_runs
from ..runtime.jobs.plan import JobPlan
from ..storage.home import folder, home
from ..tasks.launch import Launch
from .local import run_flow
from .server import warm

MOST_AT_ONCE = 10
Planned = TypeVar("Planned", bound=JobPlan)


def start_run(planner: Callable[[Any], Planned], request: object) -> tuple[Planned, str]:
    """The plan, and the run's id as soon as the run is in the journal. The new process calls the planner again."""
    plan = planner(request)
    plan.check_runnable()
    check_home()
    store_killed_runs()
    if len(journals()) >= MOST_AT_ONCE:
        message, cause = f"{MOST_AT_ONCE} runs are already running or waiting.", "A machine does one run at a time."
        raise ExecutionError("QUEUE_FULL", message, cause, "Wait for one to end or cancel one, then retry.")
    order = json.dumps([f"{planner.__module__}:{planner.__name__}", plan.flow_request.model_dump(mode="json")]).encode()
    with log_file("benchgate").open("ab") as log:
        environment = {**os.environ, "BENCHGATE_HOME": str(home())}
        printed = start_detached(__name__, folder(), environment, subprocess.PIPE, log, order)
    if not printed:
        action = f"Read {log_file('benchgate')}."
        raise ServerError("INTERNAL_ERROR", "The run's process did not start.", "The installation is broken.", action)
    return plan, printed.decode().strip()


def main() -> None:
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.default_int_handler)
    planner, request = json.load(sys.stdin)
    plan, launch = resolve_name(planner)(request), Launch()
    stopped, journal = partial(plan.result, EvidenceLog(launch.identity)), Journal(launch.identity[0])
    with journal.kept():
        journal.write_draft(stopped)
        journal.write_progress(Progress(stage="start", detail="Prefect"))
        print(launch.identity[0], flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # lets our starter go
        try:
            run_flow(plan, launch, Stored)
        except BenchgateError as error:
            store.save(stopped(error), as_latest=True)
        journal.discard()


if __name__ == "__main__":
    raise SystemExit(warm.run("benchgate.deployments.detached:main"))
