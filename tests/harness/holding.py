"""Stop a run at a chosen stage, without a race.

with held_in("audit", "run", "--scale", 0.01) as run_id:
    ...  # the command waits at the start of that stage, and is killed with SIGKILL when the block ends
"""

import subprocess
import sys
import threading
from contextlib import contextmanager
from tempfile import TemporaryFile

from benchgate.contracts.errors import cancelled
from benchgate.tasks.launch import Launch


@contextmanager
def held_in(stage, *arguments):
    """Runs the real command line with these arguments, and yields the run's id."""
    command = [sys.executable, "-P", __file__, stage, *map(str, arguments)]
    with (
        TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as run,
    ):
        try:
            said = run.stdout.readline()
            if not said.startswith("held "):
                said += run.stdout.read()
                errors.seek(0)
                raise AssertionError(f"The run never reached {stage}:\n{said}{errors.read()}")
            yield said.split()[1]
        finally:
            run.kill()


def stopping_in(stage, error=cancelled):
    """A launch whose run, in this process, ends with the error at the start of the stage."""

    def on_progress(progress):
        if progress.stage == stage:
            raise error()

    return Launch(on_progress=on_progress)


def main():
    from benchgate.interfaces import cli
    from benchgate.runtime.jobs.job import Job

    stage, show = sys.argv.pop(1), Job.show

    def show_and_hold(job, progress):
        show(job, progress)
        if progress.stage == stage:
            print("held", job.id, flush=True)
            threading.Event().wait()

    Job.show = show_and_hold
    sys.exit(cli.main())


if __name__ == "__main__":
    main()
