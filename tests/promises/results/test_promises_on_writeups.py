"""A text passes only if the runs that it cites have its figures, and stand behind them."""

import pytest
from cited import store_runs
from helpers import cli, cli_json
from stored_results import edit, halve_timings

from benchgate.results import store

COMPARED, TOO_CLOSE, TRIAL, REJECTED = "9c128c650cf1", "3e57ce4600d6", "2010daae7395", "3bb53a27e556"


@pytest.fixture
def verify(empty_home, tmp_path):
    store_runs(empty_home, stretched=False)

    def verified(text, exit_code=1):
        (file := tmp_path / "writeup.md").write_text(text, encoding="utf-8")
        return cli_json("verify", file, exit_code=exit_code)["claims"]

    return verified


def reasons(claims):
    return " ".join(each["reason"] for each in claims)


def test_162_a_figure_of_another_query_or_platform_or_a_turned_ratio_is_contradicted(verify, tmp_path):
    text = "Run 9c128c6: SQLite took 8.6 ms. It is 3.6x slower than faulty. Postgres took 2.4 ms, and SQLite 2.4 ms."
    claims = verify(text)
    assert [each["status"] for each in claims] == ["contradicted", "contradicted", "unsupported", "supported"]
    assert (claims[0]["true_figure"], "wrong way round" in claims[1]["reason"]) == ("2.36 ms", True)
    printed = " ".join(cli("verify", tmp_path / "writeup.md").stdout.split())
    assert "The run has 2.36 ms" in printed and "Adjectives" in printed
    assert verify(f"SQLite is 3.6x faster than faulty ({COMPARED}).", exit_code=0)
    assert verify(f"In the trial {TRIAL}, Q6 took 39.2 ms.")[0]["true_figure"] == "20.4 ms"


def test_163_a_text_fails_without_a_run_that_is_stored_and_intact(verify):
    assert verify("It is fast.")[0]["text"] == "The text cites no run."
    assert "No such run" in reasons(verify(f"See run 0123456789ab and run {COMPARED}."))
    edit(store.find(TRIAL), halve_timings)
    claims = verify(f"In trial run {TRIAL}, Q1 took 39.2 ms.")
    assert [each["status"] for each in claims] == ["unsupported"] * 2
    assert "changed after it was signed" in claims[0]["reason"]


def test_164_what_a_run_withheld_cannot_be_quoted_and_a_trial_must_be_called_one(verify):
    assert "without saying so" in reasons(verify(f"In run {TRIAL}, which is not a trial, Q1 took 39.2 ms."))
    assert verify(f"The trial {TRIAL} reached 1,234 QphH@Size.")[0]["status"] == "unsupported"
    assert verify(f"In run {REJECTED}, Q6 took 20 ms.")[0]["status"] == "unsupported"
    claims = verify(f"In the trial {TOO_CLOSE}, Polars is the fastest. It is 1.19x faster than DuckDB.")
    assert [each["status"] for each in claims] == ["unsupported"] * 2
    assert verify(f"The trials {TRIAL} and a9c287810161: scale 0.02 is 2x slower than scale 0.01.")[0]["reason"]


@pytest.mark.parametrize("text", ["a " * 500_001, "> " * 60 + "Q1 took 5 ms"], ids=["long", "nested"])
def test_164_a_text_past_the_limits_is_refused_and_not_passed(tmp_path, text):
    (file := tmp_path / "writeup.md").write_text(text)
    assert cli_json("verify", file, exit_code=2)["error"]["code"] == "VALIDATION_INVALID_WRITEUP"
