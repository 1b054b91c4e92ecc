"""A result claims no more than was checked."""

import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored_results import TPCH, current_facts, current_regression, edit, made, with_evidence

from benchgate.results import signing, store
from benchgate.results.benchmark.derive import finished
from benchgate.results.benchmark.facts import facts_of
from benchgate.results.benchmark.status import trial_reasons_of
from benchgate.results.comparison.derive import ComparisonFacts
from benchgate.results.regression.decision import Pair
from benchgate.results.stored import Identity
from benchgate.results.verification import verify
from benchgate.runtime.plans.benchmark import make_plan

FLAWS = st.sets(st.sampled_from(["no answer confirmed", "fixed parameters", "no fresh form"]), max_size=2)


def flawed(flaws, number=0, slower=1.0):
    facts = current_facts(number, slower=slower, noise=0.02)
    if "no answer confirmed" in flaws:
        facts = with_evidence(facts, "audit", empty=facts.evidence("audit")["checked"])
    if "no fresh form" in flaws:
        facts = with_evidence(facts, "check_timings", rerun=[], refused=["Q6"])
    if "fixed parameters" in flaws:
        fixed = {"parameters": ["special", "requests"]}
        facts.samples = [each.model_copy(update=fixed) if each.query == "Q13" else each for each in facts.samples]
    return finished(facts, TPCH)


def regression(flaws, slower, noise):
    facts, luck = current_regression(), random.Random(1)
    whole = {"scale_factor": 1, "queries": list(TPCH.outline.queries)}
    facts.baseline.benchmark = facts.baseline.benchmark.model_copy(update=whole)
    facts = with_evidence(facts, "check_pair_timings", rerun=[] if "no fresh form" in flaws else ["Q6"])
    facts = with_evidence(facts, "audit_pairs", checked=220, empty=220 * ("no answer confirmed" in flaws))

    def rounds(step, count, queries):
        return [
            Pair(
                **{"step": step, "round": n + 1, "query": query, "first": "baseline", "baseline_seconds": 1},
                parameters=[] if query == "Q13" and "fixed parameters" in flaws else [str(n)],
                candidate_seconds=slower * luck.lognormvariate(0, noise),
            )
            for n in range(count)
            for query in queries
        ]

    return facts.finished(rounds("screen", 5, whole["queries"]) + rounds("confirm", 10, whole["queries"]), {})


@settings(max_examples=15)
@given(FLAWS, st.sampled_from([2, 1, 0.5]), st.sampled_from([0.01, 0.5]))
def test_41_no_result_is_qualified_beside_a_failed_verdict(flaws, slower, noise):
    runs = [flawed((), 1), flawed(flaws, 2, slower)]
    request = {"platforms": ["a", "b"], "scale_factor": 1.0}
    comparison = ComparisonFacts(Identity(**dict(runs[0].run)), request, "TPC-H", results=runs).finished()
    check = regression(flaws, slower, noise)
    for result in (*runs, comparison, check):
        assert (result.status == "qualified") == all(verdict.passed for verdict in result.verdicts), result.kind
    assert (runs[1].status, runs[1].summary.tpc_metrics is None) == (("trial", True) if flaws else ("qualified", False))
    assert (comparison.status == "qualified") == (not flaws and slower != 1)
    assert check.is_negative or slower < 2
    assert check.status == "trial" or not flaws


def test_35_one_query_whose_parameters_never_vary_fails_the_verdict_and_is_named():
    result = flawed(["fixed parameters"])
    assert result.trial_reasons == ["it fails the filter variation verdict"]
    assert result.verdicts[2].text.endswith("They did not vary for Q13.")


def failed_checks(result, change):
    path = edit(store.save(result), change)
    edit(path, lambda document: document.update(signature=signing.sign(document).model_dump()))
    return [check.name for check in verify(path).checks if not check.passed]


def test_41_a_result_that_is_raised_to_qualified_and_signed_again_fails_verification():
    assert "figures" in failed_checks(flawed(["no answer confirmed"]), lambda d: d.update(status="qualified"))


def test_41_a_result_without_the_timing_gates_evidence_fails_verification():
    assert failed_checks(flawed(()), lambda document: document["phases"].pop("check_timings")) == ["figures"]


@pytest.mark.parametrize(
    ("version", "checked", "holds"), [(2, 198, True), (2, 44, False), (1, 44, True), (1, 1, False)]
)
def test_42_verify_holds_the_audit_of_a_large_scale_to_its_size(version, checked, holds, monkeypatch):
    monkeypatch.setattr("benchgate.results.benchmark.verify_benchmark.SAMPLED_ABOVE_SCALE", 0.5)
    facts = with_evidence(current_facts() if version == 2 else facts_of(made()), "audit", checked=checked)
    assert all(check.passed for check in finished(facts, TPCH).checks()) == holds


@pytest.mark.slow
def test_42_every_timed_answer_is_audited(run):
    audit = run(iterations=3).phases["audit"].evidence
    assert (audit["total"], audit["checked"]) == (3, 3)


@pytest.mark.parametrize("name", ["tpch", "ssb", "tpcds"])
def test_44_each_benchmark_has_its_own_list_of_scales(name):
    plan = make_plan({"benchmark": name, "scale_factor": 30})
    assert plan.trial_reasons == ["scale 30 is not one of 1, 10, 100, 300, 1000, 3000, 10000"] * (name == "tpcds")
    assert not make_plan({"benchmark": name, "scale_factor": 100}).trial_reasons
    earlier = facts_of(made())
    asked = earlier.benchmark.model_copy(update={"scale_factor": 30, "queries": list(plan.queries)})
    assert trial_reasons_of(replace(earlier, benchmark=asked), plan.outline) == []


@pytest.mark.slow
def test_45_the_deviations_name_a_chosen_seed_and_the_files_that_were_made_off_the_clock(run, subject):
    chosen, from_the_clock = (" ".join(run(seed=seed).deviations) for seed in (7, None))
    assert "known beforehand" in chosen and "known beforehand" not in from_the_clock
    assert "Parquet files" in chosen and "made off the clock" in chosen
    assert ("so does each refresh" in chosen) == (subject.name == "tpch")
