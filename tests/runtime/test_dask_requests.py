"""What is settled about --dask before any cluster is contacted."""

import pytest
from user_data import write

from benchgate.contracts.errors import ClientError, PlatformError
from benchgate.runtime.plans.answer_check import plan_check
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.plans.regression import plan_regression


def test_checks_and_both_sides_of_a_regression_check_use_the_cluster():
    regression = plan_regression({"baseline": "duckdb", "candidate": "duckdb", "dask": " Mine", "scale_factor": 0.01})
    plans = [plan_check({"dask": "mine"}).run, *map(regression.of_side, ("baseline", "candidate"))]
    assert [plan.request.dask for plan in plans] == ["mine"] * 3


def test_an_address_in_place_of_a_name_is_refused_and_not_repeated():
    with pytest.raises(ClientError, match=r"INVALID_DASK.*connection add") as raised:
        make_plan({"dask": "tcp://scheduler.invalid:8786"})
    assert "8786" not in str(raised.value)


def test_a_users_workload_has_nothing_to_generate(tmp_path):
    folder = write(tmp_path / "w", {"t.csv": "a\n1\n", "all.sql": "select a from t"})
    with pytest.raises(ClientError, match="Leave --dask out"):
        make_plan({"benchmark": folder, "dask": "mine"})


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("benchgate.runtime.plans.platform_choices.find_spec", lambda name: None)
    with pytest.raises(PlatformError, match=r"needs the Python package prefect-dask.*Run: .*dask"):
        make_plan({"dask": "mine", "scale_factor": 0.01}).check_runnable()
