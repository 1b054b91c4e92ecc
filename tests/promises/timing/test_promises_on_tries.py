"""A change is called faster only if it was timed, gave the original's answers, and hides no loss and no earlier try."""

import json

import pytest
from helpers import cli, cli_json
from user_data import write

from benchgate.contracts.evidence import ParameterInfo, WorkloadInfo
from benchgate.contracts.workload import Folder
from benchgate.deployments.local import run_benchmark
from benchgate.reports.pages.regression import answer_of
from benchgate.results import store
from benchgate.results.regression.decision import decide
from benchgate.results.regression_record import EarlierTry, Pair, RegressionResult
from benchgate.results.rounds.parameters import RoundDrawer
from benchgate.results.verification import verify
from benchgate.workloads.recorded import recorded_outline

pytestmark = pytest.mark.slow

# SQLite scans the table for each of 400 rows, so the join gains far more than any noise can hide.
ABOVE = (
    "select count(*) as n from orders o where status = :status "
    "and amount > (select avg(amount) from orders i where i.customer + 0 = o.customer)"
)
JOINED = (
    "select count(*) as n from orders join (select customer, avg(amount) as mean from orders group by 1) m "
    "using (customer) where status = :status and amount > mean"
)
# Only the user's data has such an id, and no literal leads the generated databases to it.
WRONG_ON_ONE_ROW = "select sum(amount) as total from orders where status = :status and (id * id) % 1000003 <> 603729"


@pytest.fixture
def shop(tmp_path):
    rows = "".join(f"{n},{n % 200},{n * 7919 % 1000},{'abc'[n // 200 % 3]}\n" for n in range(1200))
    files = {
        "orders.csv": f"id,customer,amount,status\n{rows}",
        "workload.toml": 'dialect = "sqlite"\n[parameters]\nstatus = ["a", "b", "c"]',
        "schema.sql": "create table orders (id bigint primary key, customer int, amount int, status text not null);",
        "queries/above.sql": ABOVE,
        "queries/total.sql": "select sum(amount) as total from orders where status = :status",
        "queries/fixed.sql": "select count(*) as n from orders where customer = 7",
        "variants/joined/above.sql": JOINED,
        "variants/almost/total.sql": WRONG_ON_ONE_ROW,
        "variants/indexed/design/sqlite.sql": "create index by_customer on orders (customer, amount);"
        "create index unused on orders (id, status, customer) where amount < 0;",
    }
    return write(tmp_path / "shop", files)


def latest():
    return store.read(store.find("latest"), RegressionResult)


def test_125_128_the_candidate_runs_the_rewrite_and_each_try_of_it_is_counted(home, shop, tmp_path):
    first = cli_json("try", shop, "--variant", "joined", "--rounds", "3", "--budget", "0", exit_code=1)
    assert (first["kind"], first["summary"]["verdict"]) == ("regression", "inconclusive")

    (file := tmp_path / "faster.sql").write_text(f"-- the same again\n{JOINED.upper().replace(':STATUS', ':status')};")
    done = cli("try", shop, "--rewrite", f"above={file}", "--summary", summary := tmp_path / "summary.md")
    result, line = latest(), done.stdout.splitlines()[0]
    assert (done.returncode, result.status, result.benchmark.queries) == (0, "qualified", ["above"]), done.stdout
    assert line.startswith("Faster: `above` takes 0.") and "on your data and on 500 generated databases" in line
    assert line.endswith("This change was tried 1 time before: 1 inconclusive.")
    assert "1 inconclusive" in summary.read_text()
    assert "avg(" not in store.path_of(result).read_text().lower()
    assert verify(store.path_of(result)).verified

    lucky = [EarlierTry(run_id=first["run"]["id"], verdict="faster")]
    for edit, problem in (({"earlier_tries": lucky}, "was inconclusive"), ({"generated_databases": 9000}, "change")):
        forged = result.model_copy(update={"change": result.change.model_copy(update=edit)})
        assert any(problem in each.text for each in forged.checks() if not each.passed)


@pytest.mark.parametrize("platform", ["sqlite", "duckdb"])
def test_126_a_rewrite_that_differs_only_on_the_users_data_is_rejected(home, shop, platform, few_databases):
    options = ("--platform", platform, "--rounds", 3, "--seed", 7)
    result = cli_json("try", shop, "--variant", "almost", *options, exit_code=4)
    error = result["error"]
    assert (result["status"], error["code"], result["pairs"]) == ("rejected", "REWRITE_CHANGES_ANSWER", [])
    assert "on your data" in error["message"] and error["details"]["counterexample"]["parameters"] == ["a"]
    assert "variants/almost/total.sql" in error["action"]
    assert result["phases"]["confirm"]["evidence"]["pairs"] == 0  # it did not spend its budget first


def test_127_a_design_is_timed_on_every_query_with_its_cost_and_a_loss_is_told_beside_a_gain(home, shop):
    cli("try", shop, "--variant", "indexed", "--rounds", "3", "--budget", "0")
    result = latest()
    assert {pair.query for pair in result.pairs} == {"above", "fixed", "total"}
    assert "fixed" in result.change.index_use["by_customer"] and result.change.index_use["unused"] == []
    assert result.change.cost.build_seconds > 0 and result.change.cost.build_bytes > 0
    assert result.status == "trial" and "no parameter varies in fixed" in result.trial_reasons[0]
    assert [each.text for each in result.checks() if not each.passed] == []

    times = {"above": 0.1, "total": 2, "fixed": 1}
    known = {"step": "screen", "parameters": [], "first": "baseline", "baseline_seconds": 1}
    pairs = [Pair(round=n, query=q, candidate_seconds=times[q], **known) for n in range(1, 20) for q in times]
    mixed = result.model_copy(update={"summary": decide(pairs, 0.1)})
    assert mixed.is_negative and answer_of(mixed).startswith(
        "Both faster and slower: `above` takes 0.10 times as long (0.10 to 0.10), but `total` takes 2.00 times"
    )


def test_129_a_variant_keeps_the_workloads_identity_and_has_a_history_of_its_own(home, shop, few_databases):
    request = {"benchmark": Folder(shop), "queries": ["above"], "iterations": 1}
    plain, varied = (run_benchmark(request | {"platform": name}) for name in ("sqlite", "sqlite:variant=joined"))
    assert plain.benchmark.identity == varied.benchmark.identity
    assert [each.name for each in plain.compared_with([varied]).entries] == ["sqlite", "sqlite:variant=joined"]
    assert json.loads(varied.point.series).keys() - json.loads(plain.point.series).keys() == {"variant"}
    assert verify(store.path_of(varied)).verified

    # What passed with one text says nothing of the next.
    write(shop, {"variants/joined/above.sql": JOINED.replace("amount > mean", "amount >= mean")})
    edited = run_benchmark(request | {"platform": "sqlite:variant=joined"})
    assert edited.error.code == "REWRITE_CHANGES_ANSWER"
    assert edited.platform.variant.digest != varied.platform.variant.digest


def test_a_parameter_with_two_values_varies_between_rounds():
    recorded = WorkloadInfo(
        identity=None,
        definition="",
        dialect="duckdb",
        queries={"q": ["p"]},
        parameters={"p": ParameterInfo(count=2, drawn={"0": "a", "1": "b"})},
    )
    drawer = RoundDrawer(recorded_outline("w", recorded).load(), 1, 7)
    rounds = [drawer.draw(["q"]) for _ in range(3)]
    assert {each.timed[0].parameters for each in rounds} == {("a",), ("b",)}
    assert all(each.timed != each.warm_up for each in rounds)
