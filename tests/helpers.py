"""Drive benchgate as a user does."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil

BENCHGATE = str(Path(sys.executable).with_name("benchgate"))


def cli(*arguments, **options):
    return subprocess.run([BENCHGATE, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def cli_json(*arguments, exit_code=0, **options):
    finished = cli(*arguments, "--json", **options)
    assert finished.returncode == exit_code, finished.stdout + finished.stderr
    assert "Traceback" not in finished.stderr
    return json.loads(finished.stdout)


def eventually(condition, seconds=90):
    """The first true value of the condition."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.1)
    return value


def workers_in(home):
    """Living processes whose working folder is in this home's scratch space: engines and all that they start."""
    processes = psutil.process_iter(["cwd", "status"])
    return [p for p in processes if str(home / "work") in (p.info["cwd"] or "") and p.info["status"] != "zombie"]


def assert_rejected(result, code):
    assert (result.status, result.error and result.error.code) == ("rejected", code), result.error
    assert result.samples == []
    assert result.summary.timing is None
    assert result.summary.tpc_metrics is None
