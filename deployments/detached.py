"""Run the benchmark flow in a process that outlives whoever asked for it."""

import os
import signal
import subprocess
import sys

from ..contracts.errors import BenchgateError, ExecutionError, ServerError
from ..contracts.home import folder, home
from ..contracts.request import RunRequest
from ..results import store
from ..results.assemble import rejected
from ..results.journal import Journal, bury_killed_runs, journals, log_file
from ..tasks.launch import Launch
from ..tasks.plan import Plan, make_plan
from .local import run_benchmark

MOST_AT_ONCE = 10


def start_run(plan: Plan) -> str:
    """Returns the run's id as soon as the run is in the journal."""
    plan.check_runnable()
    bury_killed_runs()
    if len(journals()) >= MOST_AT_ONCE:
        message, cause = f"{MOST_AT_ONCE} runs are already running or waiting.", "A machine does one run at a time."
        raise ExecutionError("QUEUE_FULL", message, cause, "Wait for one to end or cancel one, then retry.")
    # Through a shell that exits at once, so that the run is no child of ours.
    detach = 'exec 3<&0; "$0" -P -m "$1" <&3 3<&- &'
    with log_file("benchgate").open("ab") as log:
        started = subprocess.run(
            ["/bin/sh", "-c", detach, sys.executable, __name__],
            input=plan.request.model_dump_json().encode(),
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=folder(),
            env={**os.environ, "BENCHGATE_HOME": str(home())},
            start_new_session=True,
        )
    if not started.stdout:
        action = f"Read {log_file('benchgate')}."
        raise ServerError("INTERNAL_ERROR", "The run's process did not start.", "The installation is broken.", action)
    return started.stdout.decode().strip()


def main() -> None:
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, signal.default_int_handler)
    plan, launch = make_plan(RunRequest.model_validate_json(sys.stdin.read())), Launch()
    facts = plan.first_facts(*launch.identity, None)
    journal = Journal(facts.run.id)
    with journal.kept():
        journal.note_facts(facts)
        journal.note_progress("start", "Prefect")
        print(facts.run.id, flush=True)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # lets our starter go
        try:
            run_benchmark(plan.request, launch)
        except BenchgateError as error:
            store.save(rejected(facts, error))
        journal.discard()


if __name__ == "__main__":
    main()
