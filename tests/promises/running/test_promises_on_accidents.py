"""Runs that meet each other, a kill or a full disk lose nothing, and the next one works unaided."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import eventually, start_cli, workers_in

from benchgate.results import store
from benchgate.results.verification import verify

pytestmark = pytest.mark.prefect

ACCIDENTS = [sys.executable, Path(__file__).with_name("accidents.py")]
OWN_MOUNTS = ["unshare", "--mount", "--map-root-user"]
STAGES = ("check_platform", "generate", "verify_data", "load", "verify_load", "qualify", "measure", "audit", "report")

in_every_stage = pytest.mark.parametrize(
    "subject",
    [
        pytest.param(name, marks=pytest.mark.slow if name == "tpch" else pytest.mark.exhaustive)
        for name in ("tpch", "ssb", "tpcds")
    ],
    indirect=True,
)


def request_of(subject):
    work = {"scale_factor": 0.01, "phases": ["power"], "iterations": 1, "warmup": 0, "seed": 7}
    return {"benchmark": subject.name, "queries": [subject.query], **work}


@pytest.mark.slow
def test_27_two_runs_that_start_at_once_on_cold_data_finish_one_after_the_other(run, subject, home):
    for cache in ("data", "refresh", "databases"):
        shutil.rmtree(home / cache)
    words = ("run", subject.name, "--scale", 0.01, "--queries", subject.query, "--phases", "power", "--json")
    both = [start_cli(*words, "--iterations", 1) for _ in range(2)]
    results = [json.loads(process.communicate(timeout=300)[0]) for process in both]
    assert [result["status"] for result in results] == ["trial", "trial"]
    assert sorted(result["phases"]["generate"]["evidence"]["cached"] for result in results) == [False, True]


@in_every_stage
def test_28_a_kill_in_any_stage_loses_nothing(run, subject, home):
    earlier = store.path_of(run())
    for cache in ("data", "refresh", "databases"):
        shutil.rmtree(home / cache)
    killed = subprocess.run(
        [*ACCIDENTS, "kill", json.dumps(request_of(subject)), *STAGES], capture_output=True, text=True
    )
    assert json.loads(killed.stdout) == [-signal.SIGKILL] * len(STAGES), killed.stderr
    assert eventually(lambda: not workers_in(home), 30)
    assert run().status == "trial"
    assert verify(earlier).verified
    interrupted = [result for result in map(store.read, store.stored()) if result.error]
    assert [result.error.code for result in interrupted] == ["RUN_INTERRUPTED"] * len(STAGES)


@in_every_stage
def test_28_a_full_disk_in_any_stage_loses_nothing(run, subject):
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        pytest.skip("a small disk of our own needs a mount namespace, which this system does not allow")
    command = [*OWN_MOUNTS, *ACCIDENTS, "fill", json.dumps(request_of(subject)), *STAGES]
    finished = subprocess.run(command, capture_output=True, text=True, env=os.environ)
    assert finished.returncode == 0, finished.stderr
    outcome = json.loads(finished.stdout)
    assert outcome["errors"] == dict.fromkeys(STAGES, "DISK_FULL")
    assert outcome["afterwards"] == "trial"
    assert outcome["stored"].count("trial") == 1
