"""Make runs meet an accident, one in each of the named stages: accidents.py kill|fill REQUEST STAGE..."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import benchgate.flows.benchmark  # noqa: F401  (once, not in every fork)
from benchgate.contracts.errors import BenchgateError
from benchgate.deployments.local import run_benchmark
from benchgate.results import store
from benchgate.storage.home import home
from benchgate.tasks.launch import Launch


def run_until(stage, accident, request):
    def on_progress(progress):
        if progress.stage == stage:
            accident()

    return run_benchmark(request, Launch(on_progress=on_progress))


def kill(request, stages):
    codes = []
    for stage in stages:
        if not (child := os.fork()):
            run_until(stage, lambda: os.kill(os.getpid(), signal.SIGKILL), request)
            os._exit(0)
        codes.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    return codes


def fill(request, stages):
    """Needs a mount namespace of its own, in which the home moves to a small disk."""
    earlier, disk, errors = home(), home() / "small disk", {}
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", disk], check=True)
    for kept in (*earlier.glob("keys"), *earlier.glob("kits")):
        shutil.copytree(kept, disk / kept.name)
    (disk / "prefect").symlink_to(earlier / "prefect")
    os.environ["BENCHGATE_HOME"] = str(disk)

    def fill_disk():
        with suppress(OSError), Path(disk, "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))

    for stage in stages:
        try:
            errors[stage] = getattr(run_until(stage, fill_disk, request).error, "code", None)
        except BenchgateError as error:
            errors[stage] = error.code
        (disk / "filler").unlink(missing_ok=True)
    afterwards = run_benchmark(request).status
    return {"errors": errors, "afterwards": afterwards, "stored": [store.read(path).status for path in store.stored()]}


if __name__ == "__main__":
    accident, request, *stages = sys.argv[1:]
    print(json.dumps({"kill": kill, "fill": fill}[accident](json.loads(request), stages)))
