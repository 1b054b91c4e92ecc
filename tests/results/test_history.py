"""Histories, their change points, and the schedule that feeds them."""

import json
import os
import random
import re
import subprocess
import sys
import threading
from dataclasses import replace
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import cli, cli_json, ended, eventually, fall_due, prefect_http, serving
from stored_results import TPCH, real_facts, stored

from benchgate.contracts.errors import ClientError
from benchgate.deployments import server
from benchgate.deployments.schedule import read_suites
from benchgate.results import store
from benchgate.results.benchmark.derive import finished
from benchgate.results.benchmark.facts import facts_of
from benchgate.results.history import series as history
from benchgate.results.history.change_points import change_points, segment_ends

PAGE = (Path(__file__).parents[2] / "docs" / "guides" / "regressions.md").read_text()
SUITE = '[[suite]]\nname = "nightly"\ncron = "0 2 * * *"\n'


def nights(seed, step=1.0):
    luck = random.Random(seed)
    return [luck.lognormvariate(0, 0.05) * (step if night >= 30 else 1) for night in range(35)]


def test_steps_are_found_and_noise_and_spikes_are_not():
    assert sum(bool(change_points(nights(seed))) for seed in range(100)) <= 6
    assert sum(any(abs(at - 30) <= 1 for at, *_ in change_points(nights(seed, 1.2))) for seed in range(100)) >= 90
    assert change_points([1, 1, 1, 1, 3, 1, 1, 1, 1]) == change_points([3, 1, 1, 1, 1, 1]) == []
    assert change_points([1] * 30 + [1.04] * 30) == []


def test_the_segments_are_as_good_as_those_of_ruptures():
    ruptures = pytest.importorskip("ruptures")
    for seed in range(5):
        values = np.log(nights(seed, 1.15)) / 0.05
        pelt = ruptures.Pelt("l1", min_size=1, jump=1).fit(values)
        ours, theirs = (
            pelt.cost.sum_of_costs(e) + 5 * len(e) for e in (segment_ends(list(values), 5), pelt.predict(5))
        )
        assert ours == pytest.approx(theirs)


def test_runs_join_the_history_of_their_hardware_and_settings_and_all_samples_export(tmp_path, empty_home):
    for night in range(8):
        stored(night, slower=1.3 if night > 4 else 1, noise=0.02, platform={"version": "3.0" if night > 4 else "2.0"})
    stored(8, system={"cores": 64})
    stored(9, request={"settings": {"threads": "1"}})
    stored(10, fails=True)
    found = cli_json("history")["series"]
    assert [series["total"] for series in found] == [1, 1, 8]
    [change] = found[2]["changes"]
    assert (change["after"]["run_id"], change["ratio"]) == (f"{5:012x}", pytest.approx(1.3, rel=0.02))
    assert "2.0 to 3.0" in cli("history", "TPC-H", "--scale", 1).stdout
    assert cli_json("history", "--platform", "polars")["series"] == []

    (empty_home / "history.sqlite").write_text("damaged" * 100)
    assert history.history(10).model_dump(mode="json")["series"] == found
    cli_json("history", "--export", tmp_path / "samples.parquet")
    samples = pl.read_parquet(tmp_path / "samples.parquet")
    assert (samples.height, samples["run"].n_unique()) == (10 * len(real_facts().samples), 10)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_schedule_reads_however_it_is_saved(tmp_path, encoding):
    [example] = re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)
    (tmp_path / "watch.toml").write_text(example.replace("cron", "Cron"), encoding, newline="\r\n")
    first, second = read_suites(tmp_path / "watch.toml")
    assert (first.cron, first.timezone, second.request.run.settings) == ("0 2 * * *", "UTC", {"threads": "2"})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "lists no suite"),
        ("name: nightly", "not valid TOML"),
        ("seed = 1\n" + SUITE, "'seed' outside any suite"),
        (SUITE + 'platfrom = "duckdb"', "suite 1: Unknown argument.*Did you mean platform"),
        (SUITE + "queries = [23]", "no query"),
        (SUITE + 'phases = ["load"]', "time nothing"),
        (SUITE + 'timezone = "Mars"', "not a time zone"),
        (SUITE.replace("0 2", "61 2"), "not a cron time"),
        (SUITE * 2, "suite 2: The name nightly is taken"),
    ],
)
def test_a_faulty_schedule_is_refused_naming_the_suite(tmp_path, text, complaint):
    (tmp_path / "watch.toml").write_text(text)
    with pytest.raises(ClientError, match=complaint):
        read_suites(tmp_path / "watch.toml")


@pytest.fixture
def webhook():
    heard = []

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Listener) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_port}", heard
        listener.shutdown()


@pytest.mark.prefect
@pytest.mark.slow
def test_a_schedule_fires_and_its_run_joins_the_history(home):
    keys = 'scale = 0.01\nqueries = [6]\nphases = ["power"]\niterations = 1\nwarmup = 0\n'
    in_three_days = f"0 2 * * {(date.today().isoweekday() + 3) % 7}"
    (home / "schedule.toml").write_text(SUITE.replace("0 2 * * *", in_three_days) + keys)
    with serving("due"), prefect_http() as api:
        deployment = api.get("/deployments/name/watch/due-nightly").json()["id"]
        flow_run, _ = ended(api, fall_due(api, deployment))
        api.delete(f"/deployments/{deployment}")
    assert flow_run["state_type"] == "COMPLETED", flow_run["state"]["message"]
    [stored_run] = map(store.read, store.stored())
    assert (stored_run.status, [each.query for each in stored_run.samples]) == ("trial", ["RF1", "Q6", "RF2"])
    assert stored_run.run.id in json.dumps(cli_json("history"))


@pytest.mark.prefect
@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_schedule_fires_and_a_step_in_its_history_is_confirmed_on_the_earlier_release(home, run, webhook):
    request = {"platform": "faulty", "settings": {"fault": "slow_q6_since_2"}, "queries": [6], "phases": ["power"]}
    slow = facts_of(run(**request))
    for night in range(1, 6):  # the latest of them is slow too
        earlier = {"id": f"{night:012x}", "timestamp": slow.run.timestamp - timedelta(days=night)}
        facts = replace(slow, run=slow.run.model_copy(update=earlier))
        if night > 1:
            facts.platform = slow.platform.model_copy(update={"version": "1.5.6", "release": "1.5.6"})
            facts.samples = [sample.model_copy(update={"seconds": 0.005}) for sample in slow.samples]
        store.save(finished(facts, TPCH))
    keys = 'platform = "faulty"\nscale = 0.01\nqueries = [6]\nphases = ["power"]\niterations = 1\nwarmup = 0\n'
    (home / "schedule.toml").write_text(f'{SUITE.replace("0 2", "* *")}{keys}settings.fault = "slow_q6_since_2"')

    (url, heard), api = webhook, prefect_http()
    [automation] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    access = {"PREFECT_API_URL": server.running().api_url, "PREFECT_API_AUTH_STRING": server.credentials()}
    subprocess.run([sys.executable, "-Pc", automation], env=os.environ | access | {"WEBHOOK_URL": url}, check=True)
    failed = {"flows": {"name": {"any_": ["watch"]}}, "flow_runs": {"state": {"type": {"any_": ["FAILED"]}}}}
    with serving("timed"):
        [flow_run] = eventually(lambda: api.post("/flow_runs/filter", json=failed).json(), 280)
    assert flow_run["auto_scheduled"]
    assert "REGRESSION_CONFIRMED" in flow_run["state"]["message"]
    assert "against faulty@1.5.6" in eventually(lambda: heard)[0]["text"]
    [change] = history.history(1).series[0].changes
    assert change.rerun.verdict == "slower"

    (home / "schedule.toml").unlink()
    with serving("timed"):
        assert api.get("/deployments/name/watch/timed-nightly").status_code == 404


def test_a_query_has_steps_of_its_own():
    for night in range(8):
        stored(night, slower={"Q6": 1.5 if night > 4 else 1})
    [whole], [q6], [q1] = history.history(9).series, history.history(9, "6").series, history.history(9, "q1").series
    assert whole.changes == q1.changes == []
    assert [(change.after.run_id, change.ratio) for change in q6.changes] == [(f"{5:012x}", pytest.approx(1.5))]
    latest = {row.query: row.mean_ms for row in store.read(store.find("latest")).summary.per_query}
    shown = cli("history", "--query", "6").stdout
    assert "Q6 in tpch" in shown and f"latest {latest['Q6']:,.1f}" in shown and "+50%" in shown
    with pytest.raises(ClientError, match="VALIDATION_UNKNOWN_QUERY"):
        history.history(9, "Q23")
