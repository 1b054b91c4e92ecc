"""A stage runs only on the evidence that its own run's gates returned, for its own engine."""

import dataclasses

import pytest
from helpers import assert_rejected

from benchgate.deployments.local import run_regression
from benchgate.flows.benchmark import pass_gates
from benchgate.runtime.context import RunContext
from benchgate.runtime.jobs.job import Job
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.tasks.benchmark.measure import measure


@pytest.fixture
def first_evidence():
    """In place of the gates: it lets the first engine through them, and hands its evidence to every later one."""
    kept = []

    def once(run):
        kept.append(kept[0] if kept else pass_gates(run))
        return kept[0]

    once.kept = kept
    return once


def test_a_stage_refuses_to_run_without_the_evidence_of_the_gate_before_it():
    with pytest.raises(TypeError, match="Qualified"):
        measure.fn(RunContext(Job(make_plan({}))), None)


def test_a_stage_cannot_assign_to_its_context():
    with pytest.raises(dataclasses.FrozenInstanceError):
        RunContext(Job(make_plan({}))).engine = None


def test_another_runs_qualification_unlocks_nothing(run, first_evidence, monkeypatch):
    monkeypatch.setattr("benchgate.flows.benchmark.pass_gates", first_evidence)
    assert run(queries=[6], phases=["power"]).status == "trial"
    second = run(queries=[6], phases=["power"])
    assert_rejected(second, "INTERNAL_ERROR")
    assert ("Qualified is not evidence from this run" in second.error.message, second.phases) == (True, {})

    job, [qualified, _] = Job(make_plan({})), first_evidence.kept
    job.evidence.add(qualified)
    with pytest.raises(TypeError, match="not evidence from this run"):
        measure.fn(RunContext(job), qualified.model_copy())


def test_the_baselines_qualification_does_not_unlock_the_candidate(home, first_evidence, monkeypatch):
    monkeypatch.setattr("benchgate.flows.regression.pass_gates", first_evidence)
    result = run_regression({"baseline": "duckdb", "candidate": "polars", "scale_factor": 0.01, "queries": [6]})
    assert (result.status, result.pairs) == ("rejected", [])
    assert "not evidence from the candidate" in result.error.message
