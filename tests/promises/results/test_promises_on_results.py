"""A metric comes only from a whole run, and a result cannot be passed off as another."""

import pytest
from helpers import assert_rejected, cli, cli_json, faulty
from stored_results import edit, halve_timings, made

from benchgate.contracts.errors import ClientError, PlatformError
from benchgate.deployments.local import run_benchmark
from benchgate.interfaces.operations.stored_runs import compared
from benchgate.reference.outline import find_outline
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.plans.benchmark import make_plan

BENCHMARKS = ("tpch", "ssb", "tpcds")


def test_20_one_failed_query_means_no_timings_and_no_metric(run, subject):
    result = run(**faulty("fails_once"), queries=subject.queries)
    assert_rejected(result, "QUERY_FAILED")
    assert (result.phases["qualify"].status, result.summary.queries.failed) == ("passed", 1)
    assert store.read(store.find("latest")).status == "rejected"


@pytest.mark.parametrize("subject", BENCHMARKS, indirect=True)
def test_21_a_subset_another_scale_or_one_iteration_makes_a_trial(subject):
    for request, reason in [
        ({"queries": subject.queries}, "3 of the"),
        ({"scale_factor": 5}, "scale 5 is not one of"),
        ({"scale_factor": 0.01}, "scale 0.01 is not one of"),
        ({"iterations": 1}, "1 of the 3 iterations"),
        ({"phases": ["load"]}, "no phase is timed"),
    ]:
        [found] = make_plan({"benchmark": subject.name, **request}).trial_reasons
        assert reason in found
    assert not make_plan({"benchmark": subject.name}).trial_reasons


def test_21_a_trial_shows_no_metric_anywhere(run, subject):
    finished = cli("run", subject.name, "--scale", 0.01, "--queries", subject.query, "--phases", "power")
    assert (finished.returncode, finished.stdout.split()[0]) == (0, "trial")
    assert not [line for line in finished.stderr.splitlines() if "|" in line or "Traceback" in line or "Warn" in line]
    everything = finished.stdout + cli("show").stdout + cli("list", "runs").stdout + store.find("latest").read_text()
    assert not [name for name in find_outline(subject.name).metrics.values() if name in everything]
    assert "at_size" not in everything
    assert cli_json("show")["summary"]["tpc_metrics"] is None


@pytest.mark.parametrize("subject", BENCHMARKS, indirect=True)
def test_22_another_benchmarks_query_or_an_unknown_argument_is_refused_before_any_work(subject, empty_home):
    for request, code in [({"queries": [subject.foreign]}, "UNKNOWN_QUERY"), ({"skip_audit": 1}, "UNKNOWN_ARGUMENT")]:
        with pytest.raises(ClientError, match=f"VALIDATION_{code}"):
            run_benchmark({"benchmark": subject.name, **request})
    assert not empty_home.exists()


@pytest.mark.parametrize("subject", BENCHMARKS, indirect=True)
def test_23_a_scale_that_does_not_fit_is_refused_with_the_largest_that_does(subject, empty_home):
    request = {"benchmark": subject.name, "phases": ["load"]}
    with pytest.raises(PlatformError, match=r"INSUFFICIENT_RESOURCES.*the largest that fits") as refusal:
        run_benchmark(request | {"scale_factor": 10_000})
    make_plan(request | {"scale_factor": refusal.value.details["largest_scale"]}).check_runnable()
    assert not (empty_home / "data").exists()


def test_24_halved_timings_or_a_raised_status_fail_verification(run):
    path = store.path_of(run())
    sound = path.read_text()
    assert verify(path).verified
    for change in (halve_timings, lambda document: document.update(status="qualified", trial_reasons=[])):
        assert not cli_json("verify", edit(path, change), exit_code=1)["verified"]
        path.write_text(sound)


@pytest.mark.slow
def test_25_unlike_or_rejected_runs_are_not_compared(run, subject):
    one, three, rejected = run(), run(queries=subject.queries), run(**faulty("pads_text"))
    other = "scale" if subject.name == "tpch" else "benchmark"
    for unlike, complaint in [(made(), other), (three, "queries"), (rejected, "was rejected with LOAD_VERIFICATION")]:
        with pytest.raises(ClientError, match=f"VALIDATION_UNLIKE_RUNS.*{complaint}"):
            compared([one, unlike])


@pytest.mark.slow
def test_26_two_runs_of_one_engine_under_different_noise_show_no_regression_and_a_slower_one_does(run, subject):
    faults = ("noisy_7_10", "noisy_1_10", "noisy_4_40")
    first, second, slower = (run(**faulty(fault), queries=subject.queries, iterations=5) for fault in faults)
    times = [sample.seconds for each in (first, second) for sample in each.samples if sample.query == subject.query]
    assert max(times) > 1.5 * min(times)
    comparison = compared([first, second])
    assert comparison.standings[1].against_first.ratio > 1.2  # which a comparison of means alone would report
    assert (comparison.finding, comparison.standings[1].suspects) == ("too close to rank", [])
    assert [each.rank for each in compared([first, slower]).standings] == [1, 2]
