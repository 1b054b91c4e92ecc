"""The clock covers the engine's work, all of it and nothing else."""

import os
import subprocess
import sys
from itertools import pairwise

import psutil
import pytest
from helpers import assert_rejected, eventually, faulty, workers_in

from benchgate.contracts.workload import Query, Stream
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker

# It forks so as to be no descendant of the run's process, whose load counts as the run's own.
SPIN = """
import os, time
if not os.fork():
    print(os.getpid(), flush=True)
    end = time.time() + 120
    while time.time() < end:
        pass
"""


def queries_of(result):
    assert result.status == "trial", result.error
    return [sample for sample in result.samples if sample.query.startswith("Q")]


def test_15_results_that_are_remembered_where_parameters_repeat_are_rejected(run, subject):
    query = "Q18" if subject.name == "tpch" else subject.query  # one whose answer no refresh changes
    result = run(**faulty("remembers"), queries=[query], iterations=6)
    assert_rejected(result, "TIMING_VERIFICATION_FAILED")
    assert f"answers {query} from a cache" in result.error.message


def test_16_the_clock_covers_the_last_row_of_a_lazy_engine(run):
    [sample] = queries_of(run(**faulty("lazy")))
    assert sample.seconds >= 10 * sample.rows > 0


def test_17_benchgates_own_rendering_is_done_before_the_worker_gets_the_query(tmp_path):
    def translate(sql, engine):
        rendered_in.append(os.getpid())
        return sql.replace("one", "1")

    rendered_in, query = [], Query("Q1", (), ("select one as n",), translate=translate)
    with Worker("benchgate.platforms.duckdb:DuckDB", Setup(tmp_path / "engine"), tmp_path / "log", 600) as engine:
        [done] = engine.run([[Stream(0, (query,))]])
    assert (done.answers[0].to_pylist(), rendered_in) == ([{"n": 1}], [os.getpid()])


def test_17_the_adapters_preparation_is_timed_and_no_gap_between_queries_is_left_out(run, subject):
    samples = queries_of(run(**faulty("slow_to_prepare"), queries=subject.queries))
    assert min(sample.seconds for sample in samples) >= 100
    for earlier, later in pairwise(samples):
        assert later.start == pytest.approx(earlier.start + earlier.seconds, abs=1e-9)


def test_18_timings_that_are_identical_to_the_millisecond_are_flagged(run, subject):
    result = run(**faulty("paced"), queries=subject.queries, iterations=3)
    assert any("too even" in warning for warning in result.warnings)


@pytest.mark.slow
def test_18_load_from_other_processes_is_flagged(run):
    starters = [
        subprocess.Popen([sys.executable, "-c", SPIN], stdout=subprocess.PIPE)
        for _ in range(max(1, psutil.cpu_count() // 2))
    ]
    spinners = [psutil.Process(int(starter.stdout.readline())) for starter in starters]
    try:
        result = run(**faulty("dawdles"))
    finally:
        for starter, spinner in zip(starters, spinners, strict=True):
            spinner.kill()
            starter.communicate()
    assert any("Other processes used" in warning for warning in result.warnings)


@pytest.mark.parametrize(("fault", "code"), [("hangs", "QUERY_TIMEOUT"), ("crashes", "ENGINE_CRASHED")])
def test_19_an_engine_that_hangs_or_crashes_is_rejected_and_leaves_no_process(run, home, monkeypatch, fault, code):
    monkeypatch.setattr("benchgate.gates.qualification.GRACE_SECONDS", 0)
    result = run(**faulty(fault), timeout=0.5 if fault == "hangs" else None)
    assert_rejected(result, code)
    assert result.phases["qualify"].status == "failed"
    assert eventually(lambda: not workers_in(home), 30)


def test_19_an_engine_that_runs_out_of_memory_is_rejected(run, home):
    result = run(settings={"memory_limit": "2MB"})
    assert_rejected(result, "ENGINE_FAILED")
    assert "memory" in result.error.message.lower()
    assert eventually(lambda: not workers_in(home), 30)
