"""A run that was cut short is finished from what it kept, and nobody gets a second chance by resuming."""

import errno
import json
import os
import shutil
from dataclasses import replace

import pytest
from helpers import assert_rejected, cli, cli_json, faulty
from holding import held_in, stopping_in

from benchgate.agents.suites.shop import write_shop
from benchgate.contracts.errors import ClientError, ExecutionError, PlatformError
from benchgate.contracts.workload import Folder
from benchgate.deployments.local import resume_run, run_benchmark
from benchgate.platforms.worker import Worker
from benchgate.reports.pages import page_of
from benchgate.reports.render import markdown
from benchgate.results import store
from benchgate.results.verification import verify
from benchgate.runtime.context import RunContext
from benchgate.runtime.plans import benchmark as planning
from benchgate.runtime.plans.resume import plan_resume
from benchgate.storage.caches import CHECKPOINTS, checkpointed_runs
from benchgate.storage.names.root import VARIABLE
from benchgate.tasks.benchmark import check_platform

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("home")]
SMALL = {"scale_factor": 0.01, "queries": [6], "phases": ["power"], "iterations": 1, "warmup": 0}


def stopped_in(stage, **request):
    assert_rejected(result := run_benchmark(SMALL | request, stopping_in(stage)), "RUN_CANCELLED")
    return result


def refusal(run_id, code="VALIDATION_NOT_RESUMABLE", *, local=True):
    with pytest.raises(ClientError) as refused:
        plan_resume({"run_id": run_id}, local=local)
    assert refused.value.code == code
    return str(refused.value)


def full_disk():
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.prefect
def test_69_a_run_killed_in_its_audit_is_finished_without_its_engine(monkeypatch, tmp_path):
    with held_in("audit", "run", "--scale", 0.01, "--queries", "1,6,13", "--iterations", 1) as first:
        assert "under way" in refusal(first)
        shutil.copytree(CHECKPOINTS.folder(first), tmp_path / "copy")
    header = json.loads((tmp_path / "copy/answers.arrows").read_bytes().partition(b"\n")[0])
    timed = [done["timing"]["seconds"] for test in header["tests"] for done in test["executions"]]
    monkeypatch.setattr(RunContext, "start_engine", lambda *_: pytest.fail("the engine was started"))

    result = resume_run(first[:8])

    killed = store.read(store.find(first))
    assert_rejected(killed, "RUN_INTERRUPTED")
    assert killed.error.action.endswith(f"benchgate resume {first}")
    assert (result.status, result.resumed.first, result.resumed.timed_in) == ("trial", first, first)
    assert [sample.seconds for sample in result.samples] == timed
    assert (result.platform, result.run.seed) == (killed.platform, killed.run.seed)
    assert result.phases["measure"] == killed.phases["measure"]
    assert result.phases["audit"].evidence["refreshes"] == 6
    verified = verify(store.path_of(result))
    assert verified.verified and first in verified.checks[-1].text
    assert first in markdown.rendered(page_of(result))
    assert checkpointed_runs() == []

    shutil.copytree(tmp_path / "copy", CHECKPOINTS.folder(first))
    assert f"already been resumed as run {result.run.id}" in refusal(first)
    assert "has finished" in refusal(result.run.id)
    for change, problem in [({"code": "QUERY_TIMEOUT"}, "QUERY_TIMEOUT"), ({"id": "other"}, "started first")]:
        earlier = [result.resumed.earlier[0].model_copy(update=change)]
        forged = result.model_copy(update={"resumed": result.resumed.model_copy(update={"earlier": earlier})})
        assert problem in forged.checks()[-1].text and not forged.checks()[-1].passed
    retimed = result.model_copy(update={"resumed": result.resumed.model_copy(update={"timed_in": None})})
    assert not retimed.checks()[-1].passed


@pytest.mark.parametrize("platform", ["postgresql", pytest.param("clickhouse", marks=pytest.mark.exhaustive)])
def test_70_a_run_that_died_while_timing_is_timed_again_whole_on_the_database_as_loaded(platform, monkeypatch):
    try:
        planning.find_engine(platform).check_installed()
    except PlatformError as missing:
        assert not os.environ.get("CI"), missing
        pytest.skip(missing.message)
    first = run_benchmark(SMALL | {"platform": platform, "warmup": 1}, stopping_in("check_timings", full_disk))
    assert_rejected(first, "DISK_FULL")
    assert first.error.details["resume"] == f"benchgate resume {first.run.id}"
    load = Worker.load

    def only_auditors_load(worker, *arguments):
        assert "auditors" in worker.target
        return load(worker, *arguments)

    monkeypatch.setattr(Worker, "load", only_auditors_load)

    result = resume_run(first.run.id)

    assert result.status == "trial", result.error
    assert (result.resumed.reused, result.resumed.timed_in) == (["data", "database", "qualification"], None)
    assert [sample.query for sample in result.samples] == ["Q6", "RF1", "Q6", "RF2"]
    assert result.run.seed == first.run.seed
    assert verify(store.path_of(result)).verified
    assert checkpointed_runs() == []


def test_70_a_damaged_database_is_loaded_again_and_only_the_last_run_goes_on(home):
    first = stopped_in("measure")
    for file in home.glob("databases/**/*.duckdb"):
        os.truncate(file, 4096)
    second = resume_run(first.run.id, stopping_in("audit"))
    assert second.resumed.reused == ["data", "qualification"]
    assert f"benchgate resume {second.run.id}" in refusal(first.run.id)
    third = resume_run("latest")
    assert (third.status, third.resumed.first, third.resumed.timed_in) == ("trial", first.run.id, second.run.id)
    assert [each.stage for each in third.resumed.earlier] == ["measure", "audit"]
    assert verify(store.path_of(third)).verified


def test_71_kept_files_that_are_edited_swapped_or_missing_are_refused(tmp_path):
    before_timing = tmp_path / "earlier.json"
    launch = stopping_in("audit")

    def copy_or_stop(progress):
        if progress.stage == "measure":
            shutil.copy(CHECKPOINTS.folder(launch.identity[0]) / "checkpoint.json", before_timing)
        launch.on_progress(progress)

    run = run_benchmark(SMALL, replace(launch, on_progress=copy_or_stop)).run.id
    own, other = CHECKPOINTS.folder(run), CHECKPOINTS.folder(stopped_in("audit").run.id)
    answers, note = (own / "answers.arrows").read_bytes(), (own / "checkpoint.json").read_bytes()
    for name, content, said in [
        ("answers.arrows", answers.replace(b'"seconds":0.0', b'"seconds":0.1', 1) + b" ", "were changed"),
        ("answers.arrows", answers[:-8], "were changed"),
        ("answers.arrows", (other / "answers.arrows").read_bytes(), "were changed"),
        ("answers.arrows", None, "missing"),
        ("checkpoint.json", note.replace(b'"passed"', b'"failed"'), "not as it signed"),
        ("checkpoint.json", (other / "checkpoint.json").read_bytes(), "not as it signed"),
        ("checkpoint.json", before_timing.read_bytes(), "finished its timed tests"),
        ("checkpoint.json", None, "no checkpoint"),
    ]:
        (own / name).unlink() if content is None else (own / name).write_bytes(content)
        assert said in refusal(run)
        (own / "answers.arrows").write_bytes(answers)
        (own / "checkpoint.json").write_bytes(note)
    assert plan_resume({"run_id": run}).source.run.id == run
    assert run in cli_json("data", "clean")["checkpoints"]
    assert "no checkpoint" in refusal(run)


def test_72_a_wrong_engine_gets_no_second_chance(tmp_path):
    def second_engine_failed():
        return ExecutionError("SECOND_ENGINE_FAILED", "polars ended.", "No memory.", "Free some.")

    first = run_benchmark(SMALL | faulty("zero_when_timed"), stopping_in("audit", second_engine_failed))
    assert first.error.action == f"Free some. The run can be resumed: benchgate resume {first.run.id}"
    shutil.copytree(CHECKPOINTS.folder(first.run.id), tmp_path / "copy")

    result = resume_run(first.run.id)

    assert_rejected(result, "BENCHMARK_VALIDATION_FAILED")
    assert result.error.action.startswith("This run cannot be resumed.") and not result.error.details["resumable"]
    assert checkpointed_runs() == []
    shutil.copytree(tmp_path / "copy", CHECKPOINTS.folder(first.run.id))
    assert "which was rejected with BENCHMARK_VALIDATION_FAILED" in refusal(first.run.id)
    refused = cli("resume", result.run.id)
    assert refused.returncode == 2 and "rejected with BENCHMARK_VALIDATION_FAILED" in refused.stderr


def test_73_nothing_that_was_measured_may_change_and_a_refusal_costs_nothing(home, monkeypatch):
    first = stopped_in("measure", platform="polars").run.id
    for owner, name, said in [(planning, "benchgate_build", "benchgate was"), (planning, "hardware", "the machine")]:
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, lambda *_: "another")
            assert said in refusal(first, "VALIDATION_RUN_OUTDATED")
    with monkeypatch.context() as patch:
        patch.setattr(check_platform, "adapter_digest", lambda _: "edited")
        refused = resume_run(first)
    assert_rejected(refused, "VALIDATION_RUN_OUTDATED")
    assert "adapter" in refused.error.message and refused.error.action.endswith(f"benchgate resume {first}")

    file = store.find(first)
    signed = file.read_text()
    file.chmod(0o644)
    file.write_text(signed.replace('"iterations": 1', '"iterations": 2'))
    refusal(first, "RESULT_EDITED")
    file.write_text(signed)
    (key := home / "keys/signing").rename(home / "key")
    assert "not made by this installation" in refusal(first)
    (home / "key").replace(key)

    result = resume_run(first)
    assert (result.status, result.resumed.reused) == ("trial", ["data", "qualification"])


def test_73_a_workload_is_resumed_from_any_folder_unless_it_has_changed(tmp_path, monkeypatch):
    (folder := tmp_path / "shop").mkdir()
    (folder / "sales.csv").write_text("city,amount\n" + "".join(f"{c},{n}\n" for n, c in enumerate("abcdef" * 3)))
    (folder / "workload.toml").write_text('parameters.city = "select city from sales"')
    (query := folder / "total.sql").write_text(sql := "select sum(amount) from sales where city = :city")
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        first = run_benchmark({"benchmark": Folder("./shop")}, stopping_in("audit")).run.id
    assert "only the command line" in refusal(first, local=False)
    query.write_text(sql.replace("sum", "max"))
    assert_rejected(resume_run(first), "VALIDATION_RUN_OUTDATED")
    query.write_text(sql)
    result = resume_run(first)
    assert (result.status, result.resumed.timed_in) == ("qualified", first)
    assert verify(store.path_of(result)).verified


@pytest.mark.exhaustive
def test_72_with_keep_going_a_query_that_the_resumed_audit_finds_wrong_stays_out():
    request = {"queries": [6, 13], "keep_going": True, **faulty("wrong_in_streams"), "phases": []}
    first = stopped_in("audit", **request)
    assert_rejected(resume_run(first.run.id), "BENCHMARK_VALIDATION_FAILED")
    first = stopped_in("audit", **request | faulty("no_zero_group"))
    result = resume_run(first.run.id)
    assert ([each.query for each in result.failed_queries], result.benchmark.queries) == (["Q13"], ["Q6"])
    assert verify(store.path_of(result)).verified


@pytest.mark.prefect
@pytest.mark.exhaustive
@pytest.mark.parametrize("stage", ["check_system", "generate", "load", "verify_load", "qualify", "score", "report"])
def test_69_a_run_killed_in_any_other_stage_is_resumed(stage):
    with held_in(stage, "run", "--scale", 0.01, "--queries", 6, "--iterations", 1) as first:
        pass
    result = cli_json("resume", first)
    assert (result["status"], result["resumed"]["first"]) == ("trial", first)
    assert cli_json("verify")["verified"]


def test_165_a_request_resumes_a_folders_run_only_while_it_is_under_the_root(tmp_path, monkeypatch):
    write_shop(tmp_path / "root/shop")
    run = run_benchmark({"benchmark": Folder(tmp_path / "root/shop")}, stopping_in("verify_data")).run.id
    assert "only the command line" in refusal(run, local=False)
    monkeypatch.setenv(VARIABLE, str(tmp_path / "other"))
    assert "only the command line" in refusal(run, local=False)
    monkeypatch.setenv(VARIABLE, str(tmp_path / "root"))
    assert plan_resume({"run_id": run}).source.run.id == run
    (tmp_path / "root/shop/link").symlink_to(tmp_path)
    refusal(run, "VALIDATION_OUTSIDE_ROOT", local=False)
